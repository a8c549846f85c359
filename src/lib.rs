//! The core of `@openclaw/copilot`. `ARCHITECTURE.md` has the code map and the invariants.

pub mod auth;
pub mod error;
pub mod failure;
pub mod provider;
pub mod proxy;
pub mod text;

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
