//! Settings as people type them.

/// The trimmed text, unless it is missing or blank.
pub fn present(text: Option<&(impl AsRef<str> + ?Sized)>) -> Option<&str> {
    Some(text?.as_ref().trim()).filter(|text| !text.is_empty())
}
