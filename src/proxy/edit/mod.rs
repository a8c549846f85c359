//! Rewrites the runtime's request, so that the endpoint gets the caller's settings and none of the runtime's.

mod cache_marks;
mod completions;
mod editor;
mod node;
mod ollama;
mod output_limit;
mod pieces;
mod responses;
mod sent;
#[cfg(test)]
mod tests;

use bytes::Bytes;
use serde_json::json;

use self::{
    node::{Node, Object},
    sent::Sent,
};
use crate::{
    error::{Code, Error, Result},
    provider::{CacheMarks, Dialect},
};
pub use editor::Editor;
pub use pieces::Pieces;

pub struct Edited {
    pub body: Pieces,
    pub asks_for_stream: bool,
}

impl Editor {
    pub fn edit(&self, dialect: Dialect, request: Bytes) -> Result<Edited> {
        let sent: Sent = serde_json::from_slice(&request).map_err(unreadable)?;
        let asks_for_stream = sent.stream == Some(true);
        let mut body = Pieces::new(request.clone());
        serde_json::to_writer(&mut body, &self.rewrite(dialect, sent, request.len()))
            .map_err(unreadable)?;
        Ok(Edited {
            body,
            asks_for_stream,
        })
    }

    fn rewrite<'a>(&'a self, dialect: Dialect, mut sent: Sent<'a>, bytes: usize) -> Object<'a> {
        let settings = &*self.settings;
        let mut fields = self.kept_fields(&mut sent);
        for (name, value) in settings.body.iter().flatten() {
            fields.set(name, value.clone());
        }
        self.declare_tools(dialect, &mut sent.tools);
        if sent.tools.is_empty() && !settings.has("tools") {
            fields.keep(|name| !matches!(name, "tool_choice" | "parallel_tool_calls"));
        }
        let by_default = dialect == Dialect::Anthropic && !settings.is_complete();
        let default_marks = by_default.then(CacheMarks::default);
        let marks = settings.cache_marks.as_ref().or(default_marks.as_ref());
        output_limit::choose(self, dialect, &sent, bytes, &mut fields);
        match dialect {
            Dialect::Anthropic => cache_marks::on_anthropic(&mut sent, marks),
            Dialect::Completions => {
                completions::reshape(&mut sent.messages, settings);
                cache_marks::on_completions(&mut sent, marks);
            }
            Dialect::Ollama => ollama::translate(&mut sent, settings, &mut fields),
            Dialect::Responses => responses::reshape(&mut sent, settings),
        }

        let mut body = Object::default();
        let conversation = if dialect == Dialect::Responses {
            "input"
        } else {
            "messages"
        };
        let listed = |objects: Vec<Object<'a>>| (!objects.is_empty()).then(|| objects.into());
        for (name, node) in [
            ("model", sent.model),
            ("instructions", sent.instructions),
            ("system", listed(sent.system)),
            (conversation, Some(sent.messages.into())),
            ("tools", listed(sent.tools)),
            ("stream", sent.stream.map(|stream| json!(stream).into())),
        ] {
            node.into_iter().for_each(|node: Node| body.set(name, node));
        }
        body.0.extend(fields.0);
        body
    }

    /// Those of the runtime's fields that follow from what the caller has asked for.
    fn kept_fields<'a>(&self, sent: &mut Sent<'a>) -> Object<'a> {
        let mut kept = Object::default();
        for (name, node, is_asked_for) in [
            ("stream_options", &mut sent.stream_options, true),
            ("store", &mut sent.store, true),
            (
                "reasoning_effort",
                &mut sent.reasoning_effort,
                self.has_effort,
            ),
            ("reasoning", &mut sent.reasoning, self.has_effort),
            (
                "include",
                &mut sent.include,
                self.has_effort || self.reasons,
            ),
            ("thinking", &mut sent.thinking, self.has_effort),
            ("output_config", &mut sent.output_config, self.has_effort),
        ] {
            if let Some(node) = node
                .take()
                .filter(|_| is_asked_for && !self.settings.is_complete())
            {
                kept.set(name, node);
            }
        }
        kept
    }

    fn declare_tools<'a>(&'a self, dialect: Dialect, tools: &mut Vec<Object<'a>>) {
        if self.settings.supports_tools == Some(false) {
            tools.clear();
        }
        for tool in tools {
            let (function, schema_field) = match dialect {
                Dialect::Anthropic => (Some(tool), "input_schema"),
                Dialect::Responses => (Some(tool), "parameters"),
                Dialect::Completions | Dialect::Ollama => (tool.object("function"), "parameters"),
            };
            let Some(function) = function else { continue };
            let own = function
                .text("name")
                .and_then(|name| self.tools.find(&name));
            if let Some(own) = own {
                function.set(schema_field, &*own.declaration.parameters);
            }
            function.take("strict");
            // The runtime's own tool has optional fields, which a strict schema may not.
            if let Some(strict) = self.settings.strict_tools {
                function.set(
                    "strict",
                    json!(strict && (own.is_some() || self.tools.tools.is_empty())),
                );
            }
        }
    }
}

/// serde's own words would quote the request.
fn unreadable(error: serde_json::Error) -> Error {
    let fault = if error.is_data() {
        "is no model request"
    } else {
        "is not valid JSON"
    };
    Error::new(
        Code::InvalidInput,
        format!(
            "The body that the BYOK proxy was sent {fault} (line {}, column {}). Send it only a Copilot \
             session's requests.",
            error.line(),
            error.column()
        ),
    )
}
