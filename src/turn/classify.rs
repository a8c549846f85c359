//! What the runtime's reports of a failed model call mean.

use crate::{
    error::{Code, Error},
    failure::{classify, detail},
    runtime::event::{CallFailure, CallUsage, SessionFailure, is_about_auth},
};

pub fn of_call(call: &CallFailure) -> Error {
    classify_report(
        call.status_code,
        call.error_message.as_deref().unwrap_or_default(),
        "",
    )
}

/// The failure that a reply is, although the runtime takes it for an answer.
pub fn of_reply(call: &CallUsage) -> Option<Error> {
    match call.finish_reason.as_deref() {
        Some("error") => Some(classify(None, "the reply ended with an error", None)),
        reason if call.content_filter_triggered || reason == Some("content_filter") => {
            Some(Error::new(
                Code::ContentFiltered,
                "The provider's content filter stopped the answer. Reword the message, or use another model.",
            ))
        }
        _ => None,
    }
}

/// The runtime could not write its own log, which says nothing about the model.
pub fn is_about_log(failure: &SessionFailure) -> bool {
    failure.message.contains("Failed to persist session events")
}

pub fn of_session(failure: &SessionFailure) -> Error {
    if is_about_log(failure) {
        // Its own words quote the conversation.
        return Error::new(
            Code::RuntimeFailed,
            "The Copilot runtime could not write its session log. Check the free space under `copilotHome`.",
        );
    }
    let message = match &failure.provider_error_code {
        Some(code) => format!("{} ({code})", failure.message),
        None => failure.message.clone(),
    };
    classify_report(failure.status_code, &message, &failure.error_type)
}

fn is_about_plan(message: &str) -> bool {
    message.contains("model_not_supported")
        || message.contains("Model \"") && message.contains("is not available")
}

fn classify_report(status: Option<u16>, message: &str, error_type: &str) -> Error {
    let error = classify(status, message, None);
    match error_type {
        "quota" => Error {
            code: Code::Billing,
            ..error.into_final()
        },
        "context_limit" => Error {
            code: Code::ContextOverflow,
            ..error.into_final()
        },
        _ if error.code != Code::Billing && (status == Some(403) || is_about_plan(message)) => {
            Error {
                status,
                ..Error::new(
                    Code::ModelUnavailable,
                    format!(
                        "GitHub does not offer this model to the account: {}. Pick one from `openclaw copilot models`, or \
                     ask the organization's owner.",
                        detail(message).trim_end_matches('.')
                    ),
                )
            }
        }
        // No fix is added here: the caller adds one that names the credential's source.
        _ if error.code == Code::AuthRejected
            || error_type == "authentication"
            || is_about_auth(message) =>
        {
            Error {
                code: Code::AuthRejected,
                message: message.into(),
                ..error.into_final()
            }
        }
        _ => error,
    }
}
