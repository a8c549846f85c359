//! What the runtime's reports of a failed model call mean.

use crate::{
    error::{Code, Error},
    failure::classify,
    runtime::event::{CallFailure, SessionFailure, is_about_auth},
};

/// The error, if the runtime's minute of retries could not help. Left alone at an overflow, it would compact in its own way.
pub fn of_call(call: &CallFailure) -> Option<Error> {
    let is_compaction = call
        .interaction_type
        .as_deref()
        .is_some_and(|kind| kind.contains("compaction"));
    let is_hopeless = matches!(call.status_code, Some(401 | 402 | 403 | 429));
    let error = classify_report(
        call.status_code,
        call.error_message.as_deref().unwrap_or_default(),
        "",
    );
    ((is_hopeless || error.code == Code::ContextOverflow) && !is_compaction).then_some(error)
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

fn classify_report(status: Option<u16>, message: &str, error_type: &str) -> Error {
    let error = classify(status, message, None);
    match error_type {
        "quota" => Error {
            code: Code::Billing,
            ..error
        },
        "context_limit" => Error {
            code: Code::ContextOverflow,
            ..error
        },
        // No fix is added here: the caller adds one that names the credential's source.
        _ if error.code == Code::AuthRejected
            || error_type == "authentication"
            || is_about_auth(message) =>
        {
            Error {
                code: Code::AuthRejected,
                message: message.into(),
                ..error
            }
        }
        _ => error,
    }
}
