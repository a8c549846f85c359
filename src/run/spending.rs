//! Counts what GitHub bills during one turn or compaction, and holds it to the cap.

use std::{
    path::Path,
    sync::atomic::{AtomicU64, Ordering},
};

use crate::{
    api::{Credits, SpendingCap},
    error::{Code, Error, Result},
    ledger::{Ledger, credits},
};

pub struct Spending {
    cap: SpendingCap,
    ledger: Ledger,
    /// By earlier tries of this turn, which its caller made.
    earlier_credits: f64,
    nano_credits: AtomicU64,
}

impl Spending {
    pub fn new(cap: SpendingCap, home: &Path, earlier_credits: f64) -> Self {
        Self {
            cap,
            ledger: Ledger::of(home),
            earlier_credits,
            nano_credits: AtomicU64::new(0),
        }
    }

    pub fn add(&self, nano_credits: u64) {
        self.nano_credits.fetch_add(nano_credits, Ordering::Relaxed);
        if let Err(error) = self.ledger.add(nano_credits) {
            let path = self.ledger.path().display();
            tracing::warn!("A model call is missing from the day's count in {path}: {error}");
        }
    }

    /// Fails if the turn may make no further model call.
    pub fn check(&self) -> Result<()> {
        let spent = self.earlier_credits + credits(self.nano_credits.load(Ordering::Relaxed));
        if self.cap.per_turn.is_some_and(|Credits(cap)| spent >= cap) {
            return Err(reached("This turn", "perTurn", "send another message"));
        }
        self.check_day()
    }

    pub fn check_day(&self) -> Result<()> {
        let Some(Credits(cap)) = self.cap.per_day else {
            return Ok(());
        };
        let spent = self.ledger.nano_credits_today().map_err(|error| {
            let path = self.ledger.path().display();
            let message = format!(
                "Cannot read the day's spending in {path}: {error}. Delete the file to count from 0."
            );
            Error::new(Code::StorageFailed, message)
        })?;
        if credits(spent) >= cap {
            return Err(reached(
                "Today this agent",
                "perDay",
                "wait for midnight UTC",
            ));
        }
        Ok(())
    }
}

/// It gives no amount, since OpenClaw would take one such as 401 or 500 for an HTTP status.
fn reached(who: &str, setting: &str, or_else: &str) -> Error {
    let message = format!(
        "{who} has spent all that the copilot plugin's `spendingCap.{setting}` allows. To go on, raise that setting, or {or_else}."
    );
    Error::new(Code::SpendingCap, message)
}
