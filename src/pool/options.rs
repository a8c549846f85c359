//! The pool's settings and their defaults.

use std::{path::PathBuf, time::Duration};

use serde::Deserialize;

/// From a millisecond to a year.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "f64")]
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct PoolOptions {
    pub idle_ttl_ms: Millis,
    pub max_sessions: usize,
    pub max_runtimes: usize,
    pub inactivity_timeout_ms: Millis,
    pub unresponsive_timeout_ms: Millis,
    pub install_dir: PathBuf,
}

impl Default for PoolOptions {
    fn default() -> Self {
        let seconds = |count| Millis(Duration::from_secs(count));
        Self {
            idle_ttl_ms: seconds(300),
            max_sessions: 64,
            max_runtimes: 8,
            inactivity_timeout_ms: seconds(300),
            unresponsive_timeout_ms: seconds(20),
            install_dir: PathBuf::new(),
        }
    }
}
