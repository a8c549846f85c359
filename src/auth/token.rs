use crate::secret::{Secret, redact};
use crate::text::digest;

pub const CLASSIC_PREFIX: &str = "ghp_";
const KINDS: [(&str, &str); 6] = [
    ("gho_", "an OAuth token"),
    ("ghu_", "a GitHub App user token"),
    ("github_pat_", "a fine-grained personal access token"),
    (CLASSIC_PREFIX, "a classic personal access token"),
    ("ghs_", "a GitHub App installation or Actions token"),
    ("ghr_", "a refresh token"),
];
pub const USABLE_TOKENS: &str = "an OAuth token (`gh auth token`) or a fine-grained personal access token \
                             with the \"Copilot Requests\" permission";

#[derive(Clone, Debug)]
pub struct Token {
    pub secret: Secret,
    pub profile_id: String,
    pub profile_version: String,
}

/// Changes with the secret and does not reveal it.
pub fn fingerprint(secret: &str) -> String {
    format!("sha256:{}", digest(secret, 12))
}

impl Token {
    pub fn redact(&self, text: &str) -> String {
        redact(text, std::slice::from_ref(&self.secret))
    }

    pub fn is_from_environment(&self) -> bool {
        self.profile_id.starts_with("env:")
    }

    pub(super) fn kind(&self) -> String {
        let secret = self.secret.expose();
        match KINDS.iter().find(|(prefix, _)| secret.starts_with(prefix)) {
            Some((prefix, kind)) => format!("{kind} ({prefix})"),
            None => "a token of unknown kind".to_owned(),
        }
    }

    pub(super) fn fix(&self) -> String {
        if self.is_from_environment() {
            format!(
                "Unset that variable, or set OPENCLAW_GITHUB_TOKEN, which comes first, to {USABLE_TOKENS}."
            )
        } else {
            format!(
                "Run `openclaw models auth login-github-copilot`, or replace it with {USABLE_TOKENS}."
            )
        }
    }
}
