use crate::error::{Code, Error};

/// Why a provider cannot be used. A turn reports it as an error, and `inspectConfig` as a problem.
#[derive(Debug)]
pub struct Refusal {
    pub code: Code,
    /// The setting at fault, below the provider's entry. Empty for the entry itself.
    pub setting: &'static str,
    pub cause: String,
    pub fix: String,
}

impl Refusal {
    pub fn new(
        code: Code,
        setting: &'static str,
        cause: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
        Self {
            code,
            setting,
            cause: cause.into(),
            fix: fix.into(),
        }
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        Self::new(refusal.code, format!("{} {}", refusal.cause, refusal.fix))
    }
}
