//! The settings of a pool or a proxy, and their defaults.

use std::{path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::flattened::keeping_paths;

/// From a millisecond to a year.
#[derive(Clone, Copy, Deserialize, TS)]
#[serde(try_from = "f64")]
#[ts(type = "number")]
pub struct Millis(pub Duration);

impl TryFrom<f64> for Millis {
    type Error = &'static str;

    fn try_from(millis: f64) -> Result<Self, Self::Error> {
        let longest = f64::from(365 * 24 * 3600);
        if millis < 1.0 {
            Err("expected at least 1 ms")
        } else {
            Ok(Self(Duration::from_secs_f64(
                (millis / 1000.0).min(longest),
            )))
        }
    }
}

/// AI credits, of $0.01 each.
#[derive(Clone, Copy, Deserialize, TS)]
#[serde(try_from = "f64")]
#[ts(type = "number")]
pub struct Credits(pub f64);

impl TryFrom<f64> for Credits {
    type Error = &'static str;

    fn try_from(credits: f64) -> Result<Self, Self::Error> {
        (credits >= 0.0)
            .then_some(Self(credits))
            .ok_or("expected 0 credits or more")
    }
}

/// At a cap, a subscription turn stops before its next model call.
#[derive(Clone, Copy, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[ts(optional_fields)]
pub struct SpendingCap {
    pub per_turn: Option<Credits>,
    /// For each agent and UTC day.
    pub per_day: Option<Credits>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
pub enum LogLevel {
    Error,
    Warn,
    #[default]
    Info,
    Debug,
    Trace,
}

#[derive(Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct LogOptions {
    /// Default `info`.
    pub log_level: Option<LogLevel>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolOptions {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub log: LogOptions,
    /// How long an unused session stays attached, and an unused runtime alive. Default 300,000.
    #[ts(as = "Option<_>", optional)]
    pub idle_ttl_ms: Millis,
    /// Idle sessions beyond this count are detached, oldest first. Default 64.
    #[ts(as = "Option<_>", optional)]
    pub max_sessions: usize,
    /// Idle runtimes beyond this count are stopped, oldest first. Default 8.
    #[ts(as = "Option<_>", optional)]
    pub max_runtimes: usize,
    /// A turn fails after this long in silence, unless a tool, question or compaction is pending. Default 300,000.
    #[ts(as = "Option<_>", optional)]
    pub inactivity_timeout_ms: Millis,
    /// A runtime that answers nothing for this long, not even a ping, is replaced. Default 20,000.
    #[ts(as = "Option<_>", optional)]
    pub unresponsive_timeout_ms: Millis,
    /// Default: none.
    #[ts(as = "Option<_>", optional)]
    pub spending_cap: SpendingCap,
    /// The folder from which the runtime's package is looked up. Default: this package's.
    #[ts(as = "Option<_>", optional)]
    pub install_dir: PathBuf,
}

impl Default for PoolOptions {
    fn default() -> Self {
        let seconds = |count| Millis(Duration::from_secs(count));
        Self {
            log: LogOptions::default(),
            idle_ttl_ms: seconds(300),
            max_sessions: 64,
            max_runtimes: 8,
            inactivity_timeout_ms: seconds(300),
            unresponsive_timeout_ms: seconds(20),
            spending_cap: SpendingCap::default(),
            install_dir: PathBuf::new(),
        }
    }
}
