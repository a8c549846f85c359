//! The core of `@openclaw/copilot`. `ARCHITECTURE.md` has the code map and the invariants.

// napi registers nothing in a test build, which would leave all of it unused.
#[cfg(all(feature = "binding", not(test)))]
mod binding;

pub mod api;
pub mod auth;
pub mod config;
pub mod conversation;
pub mod error;
pub mod failure;
pub mod flattened;
pub mod ledger;
pub mod pool;
pub mod provider;
pub mod proxy;
pub mod run;
pub mod runtime;
pub mod secret;
pub mod text;
pub mod tokens;
pub mod tools;
pub mod turn;

/// Settings for property tests that give the same cases on every run.
#[cfg(test)]
fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
