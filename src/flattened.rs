//! Errors that name the caller's field, which serde alone loses inside a flattened struct.

use std::fmt::Display;

use serde::{Deserialize, Deserializer, de};

const OPENING: &str = "Cannot use ";

/// Deserializes `T`. An error gives the field's path and what was expected there, and never the value.
pub fn keeping_paths<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    serde_path_to_error::deserialize(from).map_err(|error| de::Error::custom(describe(&error)))
}

fn describe(error: &serde_path_to_error::Error<impl Display>) -> String {
    let cause = error.inner().to_string();
    let cause = cause
        .rsplit_once(" at line ")
        .map_or(&*cause, |(text, _)| text);
    // A flattened struct further in has described it already.
    if cause.starts_with(OPENING) {
        return cause.into();
    }
    // serde quotes the value that it refused, which may be a secret in the wrong place.
    let problem = cause
        .rfind(", expected ")
        .map_or(cause, |at| &cause[at + 2..]);
    let field = match error.path().to_string() {
        path if path == "." => "the argument".into(),
        path => format!("`{path}`"),
    };
    format!("{OPENING}{field}: {problem}. See index.d.ts for its type.")
}
