//! Every call from the core to its caller. Each trait is also a TypeScript interface of the same name.

use std::{net::IpAddr, time::Duration};

use futures_util::future::BoxFuture;
use heck::ToLowerCamelCase;
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use ts_rs::TS;

use super::{declarations::Declarations, options::LogLevel};
use crate::{
    error::{Code, Error, Result},
    runtime::event::Question,
    tools::ToolReturn,
    turn::{Message, TurnEvent},
};

/// For callbacks that wait on no person and no tool.
const PROMPT_ANSWER: Duration = Duration::from_secs(30);

/// A callback's answer. It may take any time: the turn's cancellation or [`promptly`] bounds the wait.
pub type Pending<T> = BoxFuture<'static, Result<T>>;

/// A caller in another language, reached by a callback's name. It has every trait below.
pub trait Remote: Send + Sync + 'static {
    fn call<T: DeserializeOwned + 'static>(
        &self,
        name: &str,
        arguments: &impl Serialize,
    ) -> Pending<T>;
}

/// Defines each trait, its implementation for a [`Remote`], and its TypeScript.
macro_rules! callbacks {
    ($(
        $(#[doc = $doc:literal])*
        trait $name:ident {$(
            $(#[doc = $method_doc:literal])*
            fn $method:ident($($argument:ident: &$kind:ty),*) -> $answer:ty $(as $ts_answer:literal)?;
        )*}
    )*) => {
        $(
            $(#[doc = $doc])*
            pub trait $name: Send + Sync + 'static {$(
                $(#[doc = $method_doc])*
                fn $method(&self, $($argument: &$kind),*) -> Pending<$answer>;
            )*}

            impl<R: Remote> $name for R {$(
                fn $method(&self, $($argument: &$kind),*) -> Pending<$answer> {
                    self.call(&stringify!($method).to_lower_camel_case(), &($($argument,)*))
                }
            )*}
        )*

        pub(super) fn declare(out: &mut Declarations) {$(
            let methods = [$({
                let arguments = [$((stringify!($argument), out.add::<$kind>())),*];
                let answer = [$($ts_answer.to_owned(),)? out.add::<$answer>()];
                Declarations::method(&[$($method_doc),*], stringify!($method), &arguments, &answer[0])
            }),*];
            out.add_interface(&[$($doc),*], stringify!($name), &methods);
        )*}
    };
}

callbacks! {
    /// The record of a conversation. It is the truth; a runtime session is a cache of it, and is rebuilt from it
    /// when new, lost, corrupt or behind.
    trait Transcript {
        /// Stores messages in order, as each comes: a tool runs only once its call is stored. An `id` that is already
        /// stored must be skipped. A failed write stays pending and is tried again, then with what `snapshot` gave.
        fn append(messages: &[Message], snapshot: &Option<Value>) -> ();
        /// The conversation, oldest first, with the ids that `append` was given. Messages older than the newest
        /// `maxBytes` may be left out. The turn's own prompt is ignored if present.
        fn read(limits: &ReadLimits) -> Vec<Message> as "readonly (Message | SummaryMessage)[]";
        /// Marks the end of what the session has seen, after a turn. `undefined` has the next turn rebuild.
        fn cursor() -> Option<String>;
        /// Whether nothing was removed up to `cursor`, and nothing but this turn's prompt follows it.
        fn is_current(cursor: &str) -> bool;
    }

    /// What a transcript may also have.
    trait TranscriptExtras {
        /// Stores a summary. From then on, `read` gives it in place of the messages up to `through`. Unless this
        /// returns `true`, the summary is kept under `copilotHome`.
        fn append_summary(summary: &NewSummary) -> Option<bool>;
        /// Called for a message whose write stays pending. A later turn's `append` is given the result.
        fn snapshot(message: &Message) -> Option<Value> as "unknown";
    }

    /// The callbacks of one turn.
    trait TurnCallbacks {
        fn events(events: &[TurnEvent]) -> ();
        /// `index` is the tool's place in the turn's list.
        fn run_tool(index: &usize, call_id: &str, args: &Value) -> ToolReturn;
        /// Fires the signal that the turn's tools and questions were given.
        fn cancel() -> ();
        fn ask(question: &Question) -> Option<String>;
        fn permit(request: &Value) -> Value as "unknown";
        fn hook(name: &str, input: &Value, session_id: &str) -> Value as "unknown";
    }

    /// What the proxy asks.
    trait Network {
        /// Asked for each new direct connection. No answer leaves it to system DNS and our own table.
        fn resolve_addresses(query: &AddressQuery) -> Option<Vec<IpAddr>>;
        /// Node's root certificates, as PEM. Asked once, and only for TLS.
        fn trusted_roots() -> Vec<String>;
    }

    trait Logger {
        fn log(level: &LogLevel, message: &str) -> ();
    }
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ReadLimits {
    pub max_bytes: usize,
}

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct NewSummary {
    pub text: String,
    /// The id of the last message that it stands for.
    pub through: String,
    pub tokens_before: u64,
}

/// A transcript with both sets of methods.
pub trait FullTranscript: Transcript + TranscriptExtras {}
impl<T: Transcript + TranscriptExtras> FullTranscript for T {}

/// Stands for earlier messages that a transcript no longer returns.
#[derive(TS)]
#[ts(type = r#"{ role: "summary", id: string, text: string }"#)]
pub(super) struct SummaryMessage;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct AddressQuery {
    /// The configured endpoint's origin.
    pub origin: String,
    /// An IPv6 address has no brackets.
    pub hostname: String,
    pub allow_private_network: bool,
}

pub async fn promptly<T>(answer: Pending<T>) -> Result<T> {
    let late = |_| {
        let message = format!(
            "A callback did not return within {} s.",
            PROMPT_ANSWER.as_secs()
        );
        Error::new(Code::CallbackFailed, message)
    };
    tokio::time::timeout(PROMPT_ANSWER, answer)
        .await
        .map_err(late)?
}
