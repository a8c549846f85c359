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

    /// Fails if no further model call may be made.
    pub fn check(&self) -> Result<()> {
        if let Some(cap) = self.cap.per_turn {
            let spent = credits(self.nano_credits.load(Ordering::Relaxed));
            allow(
                "This turn",
                self.earlier_credits + spent,
                cap,
                "perTurn",
                "send another message",
            )?;
        }
        if let Some(cap) = self.cap.per_day {
            let spent = self.ledger.nano_credits_today().map_err(|error| {
                let path = self.ledger.path().display();
                let message = format!("Cannot read the day's spending in {path}: {error}. Delete the file to count from 0.");
                Error::new(Code::StorageFailed, message)
            })?;
            allow(
                "Today this agent",
                credits(spent),
                cap,
                "perDay",
                "wait for 00:00 UTC",
            )?;
        }
        Ok(())
    }
}

fn allow(who: &str, spent: f64, Credits(cap): Credits, setting: &str, or_else: &str) -> Result<()> {
    if spent < cap {
        return Ok(());
    }
    let message = format!(
        "{who} has spent {spent:.2} credits, and its cap is {cap}. To go on, raise the copilot plugin's `spendingCap.{setting}`, or {or_else}."
    );
    Err(Error::new(Code::SpendingCap, message))
}
