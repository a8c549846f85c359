//! The one error type: a stable code, and a message with the cause and the fix.

use serde::Serialize;

pub type Result<T> = std::result::Result<T, Error>;

/// Reaches JavaScript as `COPILOT_<NAME>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Code {
    /// The caller's signal fired, or the session was reset.
    Aborted,
    /// A credential is missing, incomplete or of a kind that cannot work.
    AuthInvalid,
    /// GitHub or the endpoint refused the credential.
    AuthRejected,
    /// The quota or credit is used up.
    Billing,
    /// A callback of the caller's threw or returned the wrong shape.
    CallbackFailed,
    /// The prompt does not fit the model.
    ContextOverflow,
    /// The pool or proxy is closed.
    Disposed,
    /// The address policy refused the endpoint.
    EndpointRefused,
    /// A bug of ours.
    Internal,
    /// An argument has the wrong type or value.
    InvalidInput,
    /// A stated limit of size, nesting or count was passed.
    LimitExceeded,
    /// The provider or its API is not one that we serve.
    ModelUnsupported,
    /// The turn has not started, or has ended.
    NotSteerable,
    /// The provider could not be reached or failed; a later try may work.
    ProviderUnavailable,
    /// The provider asked us to slow down.
    RateLimited,
    /// The provider refused this request, and would again.
    RequestRejected,
    /// The runtime would not start, or refused a call.
    RuntimeFailed,
    /// The runtime died or froze.
    RuntimeLost,
    /// No runtime of the pinned version is installed.
    SdkMissing,
    /// Another process kept the conversation for too long.
    SessionBusy,
    /// The turn was silent for the whole inactivity limit.
    Stalled,
    /// A file under `copilotHome` could not be used.
    StorageFailed,
    /// The TLS handshake with the endpoint or its proxy failed.
    TlsFailed,
    /// A tool cannot be declared.
    ToolInvalid,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[serde(rename_all = "camelCase")]
#[error("{message}")]
pub struct Error {
    #[serde(serialize_with = "prefixed")]
    pub code: Code,
    pub message: String,
    /// The provider's HTTP status.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            status: None,
            retry_after_ms: None,
        }
    }

    /// What a caught panic becomes.
    pub fn bug() -> Self {
        Self::new(
            Code::Internal,
            "A bug in @openclaw/copilot ended the call. Please report it.",
        )
    }
}

fn prefixed<S: serde::Serializer>(code: &Code, out: S) -> std::result::Result<S::Ok, S::Error> {
    let name = serde_json::to_value(code).map_err(serde::ser::Error::custom)?;
    out.collect_str(&format_args!(
        "COPILOT_{}",
        name.as_str().unwrap_or_default()
    ))
}
