//! The credential that won, and the errors that name it.

use serde::Serialize;
use ts_rs::TS;

use super::location::Agent;
use super::token::{CLASSIC_PREFIX, Token, USABLE_TOKENS};
use crate::error::{Code, Error, Result};

#[derive(Clone, Debug)]
pub struct Auth {
    pub agent: Agent,
    /// A data-residency tenant; `None` is github.com.
    pub github_domain: Option<String>,
    /// Which credential won, in words.
    pub source: String,
    /// `None` is the logged-in user.
    pub token: Option<Token>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum AuthMode {
    UseLoggedInUser,
    GitHubToken,
    Byok,
}

/// Who a runtime acts as.
#[derive(Clone)]
pub enum Identity {
    GitHub(Auth),
    /// No credential at all: the proxy adds it.
    Byok(Agent),
}

impl Identity {
    pub fn agent(&self) -> &Agent {
        match self {
            Self::GitHub(auth) => &auth.agent,
            Self::Byok(agent) => agent,
        }
    }

    pub fn auth(&self) -> Option<&Auth> {
        match self {
            Self::GitHub(auth) => Some(auth),
            Self::Byok(_) => None,
        }
    }

    pub fn token(&self) -> Option<&Token> {
        self.auth()?.token.as_ref()
    }

    pub fn mode(&self) -> AuthMode {
        match (self, self.token()) {
            (Self::Byok(_), _) => AuthMode::Byok,
            (_, Some(_)) => AuthMode::GitHubToken,
            (_, None) => AuthMode::UseLoggedInUser,
        }
    }
}

impl Auth {
    /// Refuses what cannot work. Installation tokens can, where an organization allows them, so GitHub decides.
    pub fn check_token_kind(&self) -> Result<()> {
        let Some(token) = &self.token else {
            return Ok(());
        };
        let secret = token.secret.expose();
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
                token.redact(detail.trim().trim_end_matches('.')),
                token.fix()
            ),
        )
    }
}
