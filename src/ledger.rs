//! What GitHub has billed an agent today, kept in its home. A day is a UTC day, as on GitHub's bills.

use std::{
    fs::{File, TryLockError},
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    thread::sleep,
    time::{Duration, UNIX_EPOCH},
};

use serde::{Deserialize, Serialize};

const SECONDS_PER_DAY: u64 = 24 * 3600;
const MAX_LOCK_WAIT_MS: u32 = 500;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Count {
    /// Days since the epoch.
    day: u64,
    nano_credits: u64,
}

pub struct Ledger(PathBuf);

impl Ledger {
    pub fn of(home: &Path) -> Self {
        Self(home.join("spending.v1.json"))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn nano_credits_today(&self) -> io::Result<u64> {
        match File::open(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
            opened => {
                let file = opened?;
                lock(&file)?;
                read(&file, today())
            }
        }
    }

    /// Several processes may add at once, so the file is locked and changed in place.
    pub fn add(&self, nano_credits: u64) -> io::Result<()> {
        let mut file = File::options()
            .read(true)
            .write(true)
            .create(true)
            .truncate(false)
            .open(&self.0)?;
        lock(&file)?;
        let day = today();
        let nano_credits = read(&file, day)?.saturating_add(nano_credits);
        let json = serde_json::to_string(&Count { day, nano_credits })?;
        file.rewind()?;
        // One write of a fixed length, which a crash cannot leave half done.
        file.write_all(format!("{json:<80}").as_bytes())
    }
}

pub fn credits(nano_credits: u64) -> f64 {
    nano_credits as f64 / 1e9
}

/// A holder needs microseconds. One that is suspended must not stop this pool's thread for good.
fn lock(file: &File) -> io::Result<()> {
    for _ in 0..MAX_LOCK_WAIT_MS {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => sleep(Duration::from_millis(1)),
            locked => return Ok(locked?),
        }
    }
    Err(io::Error::other("another process has it locked"))
}

fn today() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() / SECONDS_PER_DAY
}

fn read(file: &File, day: u64) -> io::Result<u64> {
    let json = io::read_to_string(file)?;
    if json.is_empty() {
        return Ok(0);
    }
    let count: Count = serde_json::from_str(&json)?;
    Ok(if count.day == day {
        count.nano_credits
    } else {
        0
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_that_is_never_released_is_an_error_and_loses_no_count() {
        let home = tempfile::tempdir().unwrap();
        let ledger = Ledger::of(home.path());
        ledger.add(7).unwrap();
        let holder = File::open(ledger.path()).unwrap();
        holder.lock().unwrap();
        assert!(ledger.add(1).is_err());
        holder.unlock().unwrap();
        assert_eq!(ledger.nano_credits_today().unwrap(), 7);
    }
}
