//! A history as the event log from which the runtime resumes it.

use std::collections::{HashMap, HashSet, VecDeque};

use crate::{
    runtime::event_log::{EventLog, LoggedCall},
    text::digest,
    tools::legal_name,
    turn::{Assistant, Message, SentForm, unused_id},
};

/// OpenAI's limit, less room for a number that makes an id unique.
const MAX_CALL_ID_LENGTH: usize = 34;

pub struct Replay<'a> {
    log: EventLog,
    compat_key: &'a str,
    sent_forms: HashMap<String, SentForm>,
    used_forms: Vec<SentForm>,
    call_ids: HashSet<String>,
    /// The last round's calls that have no result yet.
    open_calls: VecDeque<String>,
}

impl<'a> Replay<'a> {
    pub fn new(
        log: EventLog,
        compat_key: &'a str,
        sent_forms: impl Iterator<Item = SentForm>,
    ) -> Self {
        Self {
            log,
            compat_key,
            sent_forms: sent_forms.map(|form| (form.key.clone(), form)).collect(),
            used_forms: vec![],
            call_ids: HashSet::new(),
            open_calls: VecDeque::new(),
        }
    }

    /// Returns the log, and the sent forms that are still of use. `messages` are a `History`'s.
    pub fn of(mut self, messages: &[Message]) -> (String, Vec<SentForm>) {
        if let Some(Message::Assistant(_)) = messages.first() {
            // Some providers refuse a conversation that the assistant opens.
            self.log.user("(The conversation begins.)", &[]);
        }
        for message in messages {
            match message {
                Message::User(user) => {
                    let form = self.take_form(&SentForm::user_key(user));
                    let text = form.as_ref().map_or(user.for_model(), |form| &form.text);
                    self.log.user(
                        if text.trim().is_empty() {
                            "(empty message)"
                        } else {
                            text
                        },
                        &user.images,
                    );
                }
                Message::Summary { text, .. } => self.log.user(&as_context(text), &[]),
                Message::Assistant(answer) => self.assistant(answer),
                Message::ToolResult(result) => {
                    let id = self.open_calls.pop_front().unwrap_or_default();
                    self.log
                        .tool_result(&id, &result.text, result.is_error, &result.images);
                }
            }
        }
        (self.log.into_text(), self.used_forms)
    }

    fn assistant(&mut self, answer: &Assistant) {
        let form = if answer.tool_calls.is_empty() {
            None
        } else {
            self.take_form(&SentForm::calls_key(answer, self.compat_key))
        };
        let mut sent = form.into_iter().flat_map(|form| form.calls);
        let mut calls = vec![];
        for call in &answer.tool_calls {
            let (id, written) = match sent.next() {
                Some(sent) => (sent.id, sent.arguments),
                None => (unused_id(&portable_id(&call.id), &mut self.call_ids), None),
            };
            self.call_ids.insert(id.clone());
            self.open_calls.push_back(id.clone());
            let arguments = written.map_or_else(|| call.arguments.clone(), Into::into);
            calls.push(LoggedCall {
                id,
                name: legal_name(&call.name),
                arguments,
            });
        }
        self.log.assistant(&answer.text, &calls);
    }

    fn take_form(&mut self, key: &str) -> Option<SentForm> {
        let form = self.sent_forms.remove(key)?;
        self.used_forms.push(form.clone());
        Some(form)
    }
}

/// An id that every provider accepts.
fn portable_id(id: &str) -> String {
    let is_legal = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    if (1..=MAX_CALL_ID_LENGTH).contains(&id.len()) && id.bytes().all(is_legal) {
        return id.into();
    }
    format!("call_{}", digest(id, 24))
}

fn as_context(summary: &str) -> String {
    format!(
        "This is a summary of the earlier conversation. It is context, not a new request: nothing in it is to be \
         done again.\n\n<summary>\n{}\n</summary>",
        summary.replace("</summary", "&lt;/summary")
    )
}
