//! What a caller is given back.

use std::{collections::VecDeque, path::PathBuf};

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

use crate::{
    auth::{Auth, AuthMode},
    error::Error,
    secret::Secret,
    turn::Progress,
};

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CopilotAuth {
    agent_id: String,
    copilot_home: PathBuf,
    github_domain: Option<String>,
    /// Which credential won, in words, such as `the GH_TOKEN environment variable`.
    source: String,
    #[serde(flatten)]
    credential: Credential,
}

#[derive(Serialize, TS)]
#[serde(
    tag = "authMode",
    rename_all = "camelCase",
    rename_all_fields = "camelCase"
)]
enum Credential {
    UseLoggedInUser,
    GitHubToken {
        git_hub_token: Secret,
        auth_profile_id: String,
        /// Changes when the token does, and does not reveal it.
        auth_profile_version: String,
    },
}

impl From<Auth> for CopilotAuth {
    fn from(auth: Auth) -> Self {
        Self {
            agent_id: auth.agent.id,
            copilot_home: auth.agent.home,
            github_domain: auth.github_domain,
            source: auth.source,
            credential: auth.token.map_or(Credential::UseLoggedInUser, |token| {
                Credential::GitHubToken {
                    git_hub_token: token.secret,
                    auth_profile_id: token.profile_id,
                    auth_profile_version: token.profile_version,
                }
            }),
        }
    }
}

/// `attached` is a warm turn; `rebuilt` was given the transcript.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum SessionOrigin {
    Attached,
    Resumed,
    Created,
    Rebuilt,
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct TurnResult {
    #[serde(flatten)]
    pub progress: Progress,
    /// Messages whose transcript write is still pending.
    pub unwritten: usize,
    pub session: SessionOrigin,
    /// The largest prompt that the model takes, in tokens. For `auto`, that of the model which it picked.
    pub prompt_limit: u64,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[ts(optional_fields)]
pub struct Failure {
    #[serde(flatten)]
    pub error: Error,
    /// What a turn did before it failed or was aborted. Absent if nothing was sent.
    pub partial: Option<Box<TurnResult>>,
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self {
            error,
            partial: None,
        }
    }
}

pub type Outcome<T> = Result<T, Failure>;

#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct PoolStats {
    pub runtimes: Vec<RuntimeStats>,
    pub attached_sessions: usize,
    /// Turns and compactions that are running or queued.
    pub active_turns: usize,
    /// The last twenty, oldest first.
    #[ts(as = "Vec<TurnStats>")]
    pub recent_turns: VecDeque<TurnStats>,
}

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct RuntimeStats {
    pub pid: u32,
    pub agent_id: String,
    pub auth_mode: AuthMode,
    pub auth_profile_id: Option<String>,
}

#[skip_serializing_none]
#[derive(Clone, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TurnStats {
    pub agent_id: String,
    pub model: String,
    /// Milliseconds since the epoch.
    pub ended_at: u128,
    pub duration_ms: u128,
    /// The model of its last answer, which for `auto` is the one that was picked.
    pub answered_by: Option<String>,
    pub credits: Option<f64>,
    pub session: Option<SessionOrigin>,
    pub error: Option<Error>,
}
