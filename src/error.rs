//! The one error type: a stable code, and a message with the cause and the fix.

use serde::Serialize;
use ts_rs::TS;

pub type Result<T> = std::result::Result<T, Error>;

/// Stable causes. `docs/errors.md` gives the fix for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, TS)]
#[ts(rename = "CopilotErrorCode")]
pub enum Code {
    /// The caller's signal fired, or the session was reset.
    #[serde(rename = "COPILOT_ABORTED")]
    Aborted,
    /// A credential is missing, incomplete or of a kind that cannot work.
    #[serde(rename = "COPILOT_AUTH_INVALID")]
    AuthInvalid,
    /// GitHub or the endpoint refused the credential.
    #[serde(rename = "COPILOT_AUTH_REJECTED")]
    AuthRejected,
    /// The quota or credit is used up.
    #[serde(rename = "COPILOT_BILLING")]
    Billing,
    /// The addon is not installed, or does not load. Only `lib/` raises it.
    #[serde(rename = "COPILOT_BINARY_MISSING")]
    BinaryMissing,
    /// A callback of the caller's threw or returned the wrong shape.
    #[serde(rename = "COPILOT_CALLBACK_FAILED")]
    CallbackFailed,
    /// The provider's content filter cut the answer.
    #[serde(rename = "COPILOT_CONTENT_FILTERED")]
    ContentFiltered,
    /// The prompt does not fit the model.
    #[serde(rename = "COPILOT_CONTEXT_OVERFLOW")]
    ContextOverflow,
    /// The pool or proxy is closed.
    #[serde(rename = "COPILOT_DISPOSED")]
    Disposed,
    /// The address policy refused the endpoint.
    #[serde(rename = "COPILOT_ENDPOINT_REFUSED")]
    EndpointRefused,
    /// A bug of ours.
    #[serde(rename = "COPILOT_INTERNAL")]
    Internal,
    /// An argument has the wrong type or value.
    #[serde(rename = "COPILOT_INVALID_INPUT")]
    InvalidInput,
    /// A stated limit of size, nesting or count was passed.
    #[serde(rename = "COPILOT_LIMIT_EXCEEDED")]
    LimitExceeded,
    /// The Copilot plan, or its organization's policy, does not include the model.
    #[serde(rename = "COPILOT_MODEL_UNAVAILABLE")]
    ModelUnavailable,
    /// The provider or its API is not one that we serve.
    #[serde(rename = "COPILOT_MODEL_UNSUPPORTED")]
    ModelUnsupported,
    /// The turn has not started, or has ended.
    #[serde(rename = "COPILOT_NOT_STEERABLE")]
    NotSteerable,
    /// The provider could not be reached or failed; a later try may work.
    #[serde(rename = "COPILOT_PROVIDER_UNAVAILABLE")]
    ProviderUnavailable,
    /// The provider asked us to slow down.
    #[serde(rename = "COPILOT_RATE_LIMITED")]
    RateLimited,
    /// The provider refused this request, and would again.
    #[serde(rename = "COPILOT_REQUEST_REJECTED")]
    RequestRejected,
    /// The runtime would not start, or refused a call.
    #[serde(rename = "COPILOT_RUNTIME_FAILED")]
    RuntimeFailed,
    /// The runtime died or froze.
    #[serde(rename = "COPILOT_RUNTIME_LOST")]
    RuntimeLost,
    /// No runtime of the pinned version is installed.
    #[serde(rename = "COPILOT_SDK_MISSING")]
    SdkMissing,
    /// Another process kept the conversation for too long.
    #[serde(rename = "COPILOT_SESSION_BUSY")]
    SessionBusy,
    /// The turn or the agent's day has reached its `spendingCap`.
    #[serde(rename = "COPILOT_SPENDING_CAP")]
    SpendingCap,
    /// The turn was silent for the whole inactivity limit.
    #[serde(rename = "COPILOT_STALLED")]
    Stalled,
    /// A file under `copilotHome` could not be used.
    #[serde(rename = "COPILOT_STORAGE_FAILED")]
    StorageFailed,
    /// The TLS handshake with the endpoint or its proxy failed.
    #[serde(rename = "COPILOT_TLS_FAILED")]
    TlsFailed,
    /// A tool cannot be declared.
    #[serde(rename = "COPILOT_TOOL_INVALID")]
    ToolInvalid,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, TS, thiserror::Error)]
#[ts(rename = "ErrorFields", optional_fields)]
#[serde(rename_all = "camelCase")]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
    /// The provider's HTTP status, when it answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// The wait that the provider asked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after_ms: Option<u64>,
    /// The failure may pass, and has not been retried yet.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[ts(type = "true", optional)]
    pub retryable: bool,
}

impl Error {
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            status: None,
            retry_after_ms: None,
            retryable: false,
        }
    }

    /// The same failure, for which no more retries are to be made.
    pub fn into_final(self) -> Self {
        Self {
            retryable: false,
            ..self
        }
    }

    pub fn aborted() -> Self {
        Self::new(Code::Aborted, "The call was aborted.")
    }

    pub fn disposed() -> Self {
        Self::new(
            Code::Disposed,
            "The pool or proxy has been closed. Create a new one.",
        )
    }

    /// What a caught panic becomes.
    pub fn bug() -> Self {
        Self::new(
            Code::Internal,
            "A bug in @openclaw/copilot ended the call. Please report it.",
        )
    }
}
