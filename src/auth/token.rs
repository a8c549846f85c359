use secrecy::{ExposeSecret, SecretString};

use super::Auth;
use crate::error::{Code, Error, Result};
use crate::text::digest;

const CLASSIC_PREFIX: &str = "ghp_";
const KINDS: [(&str, &str); 6] = [
    ("gho_", "an OAuth token"),
    ("ghu_", "a GitHub App user token"),
    ("github_pat_", "a fine-grained personal access token"),
    (CLASSIC_PREFIX, "a classic personal access token"),
    ("ghs_", "a GitHub App installation or Actions token"),
    ("ghr_", "a refresh token"),
];
const USABLE_TOKENS: &str = "an OAuth token (`gh auth token`) or a fine-grained personal access token \
                             with the \"Copilot Requests\" permission";

#[derive(Clone, Debug)]
pub struct Token {
    pub secret: SecretString,
    pub profile_id: String,
    pub profile_version: String,
}

/// Changes with the secret and does not reveal it.
pub fn fingerprint(secret: &str) -> String {
    format!("sha256:{}", digest(secret, 12))
}

impl Token {
    fn kind(&self) -> String {
        let secret = self.secret.expose_secret();
        match KINDS.iter().find(|(prefix, _)| secret.starts_with(prefix)) {
            Some((prefix, kind)) => format!("{kind} ({prefix})"),
            None => "a token of unknown kind".to_owned(),
        }
    }

    fn fix(&self) -> String {
        if self.profile_id.starts_with("env:") {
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

impl Auth {
    /// Refuses what cannot work. Installation tokens can, where an organization allows them, so GitHub decides.
    pub fn check_token_kind(&self) -> Result<()> {
        let Some(token) = &self.token else {
            return Ok(());
        };
        let secret = token.secret.expose_secret();
        let fault = if secret.starts_with(CLASSIC_PREFIX) {
            format!("is {}, which Copilot does not support", token.kind())
        } else if !secret.bytes().all(|byte| byte.is_ascii_graphic()) {
            "holds a space, a line break or another character that no token has".to_owned()
        } else {
            return Ok(());
        };
        Err(Error::new(
            Code::AuthInvalid,
            format!("The token from {} {fault}. {}", self.source, token.fix()),
        ))
    }

    /// The error for a credential that GitHub or the runtime turned down, saying `detail`.
    pub fn rejected(&self, detail: &str) -> Error {
        let Some(token) = &self.token else {
            // The runtime's words for this only name its own internals.
            tracing::debug!("The logged-in user was turned down: {detail}");
            return Error::new(
                Code::AuthInvalid,
                format!(
                    "Agent \"{}\" has no GitHub token and no working Copilot login. Run `openclaw \
                     models auth login-github-copilot` or `openclaw copilot login`, or set OPENCLAW_GITHUB_TOKEN to {USABLE_TOKENS}.",
                    self.agent.id
                ),
            );
        };
        Error::new(
            Code::AuthRejected,
            format!(
                "GitHub rejected the token from {}, {}: {}. {}",
                self.source,
                token.kind(),
                detail
                    .trim()
                    .trim_end_matches('.')
                    .replace(token.secret.expose_secret(), "[redacted]"),
                token.fix()
            ),
        )
    }
}
