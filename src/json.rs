//! JSON from the caller, with errors that name the field.

use serde::Deserialize;

use crate::{
    auth::Machine,
    error::{Code, Error, Result},
};

pub fn parse_input<'a, T: Deserialize<'a>>(json: &'a str) -> Result<T> {
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(json)).map_err(
        |error| {
            let (path, cause) = (error.path().to_string(), error.inner().to_string());
            let field = if path == "." {
                "the argument".into()
            } else {
                format!("`{path}`")
            };
            let problem = without_value(&cause);
            Error::new(
                Code::InvalidInput,
                format!("Cannot use {field}: {problem}. See index.d.ts for its type."),
            )
        },
    )
}

/// serde quotes the value that it refused, which may be a secret in the wrong place.
fn without_value(cause: &str) -> &str {
    let cause = cause
        .rsplit_once(" at line ")
        .map_or(cause, |(text, _)| text);
    cause
        .rfind(", expected ")
        .map_or(cause, |at| &cause[at + 2..])
}

/// `lib/` describes the caller's process in each request, because a worker thread has an environment of its own.
pub fn machine_of(request: &str) -> Result<Machine> {
    #[derive(Deserialize)]
    struct Request {
        machine: Machine,
    }
    parse_input::<Request>(request).map(|request| request.machine)
}

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our types have string keys and serialize without failing")
}
