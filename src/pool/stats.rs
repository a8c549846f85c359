//! What the pool is doing, for operators.

use std::{
    collections::VecDeque,
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use serde::Serialize;

use super::{Pool, conversation::Origin, request::Plan};
use crate::error::Error;

const KEPT_TURNS: usize = 20;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    runtimes: Vec<RuntimeStats>,
    attached_sessions: usize,
    active_turns: usize,
    recent_turns: VecDeque<TurnStats>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct RuntimeStats {
    pid: u32,
    agent_id: String,
    auth_mode: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    auth_profile_id: Option<String>,
}

#[derive(Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TurnStats {
    agent_id: String,
    model: String,
    ended_at: u128,
    duration_ms: u128,
    #[serde(skip_serializing_if = "Option::is_none")]
    session: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Error>,
}

impl Pool {
    pub fn stats(&self) -> Stats {
        let runtimes = self.runtimes.survey(|key, runtime| {
            let pid = runtime.filter(|runtime| runtime.lost().is_none())?.info.pid;
            Some(RuntimeStats {
                pid,
                agent_id: key.agent.id.clone(),
                auth_mode: key.auth_mode,
                auth_profile_id: key.profile_id.clone(),
            })
        });
        let sessions = self.sessions.survey(|_, attached| {
            attached
                .is_none_or(|attached| attached.session.runtime.lost().is_none())
                .then_some(())
        });
        let recent_turns = self.recent_turns.lock().unwrap().clone();
        Stats {
            runtimes,
            attached_sessions: sessions.len(),
            active_turns: super::MAX_ACTIVE_TURNS - self.admissions.available_permits(),
            recent_turns,
        }
    }

    pub(super) fn note_turn(
        &self,
        plan: &Plan,
        duration: Duration,
        session: Option<Origin>,
        error: Option<&Error>,
    ) {
        let mut recent = self.recent_turns.lock().unwrap();
        if recent.len() == KEPT_TURNS {
            recent.pop_front();
        }
        recent.push_back(TurnStats {
            agent_id: plan.identity.agent().id.clone(),
            model: format!("{}/{}", plan.model.provider, plan.model.id),
            ended_at: SystemTime::now()
                .duration_since(UNIX_EPOCH)
                .unwrap_or_default()
                .as_millis(),
            duration_ms: duration.as_millis(),
            session,
            error: error.cloned(),
        });
    }
}
