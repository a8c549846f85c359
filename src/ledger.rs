//! What GitHub has billed an agent today, kept in its home. A day is a UTC day, as on GitHub's bills.

use std::{
    fs::File,
    io::{self, Seek, Write},
    path::{Path, PathBuf},
    time::UNIX_EPOCH,
};

use serde::{Deserialize, Serialize};

const SECONDS_PER_DAY: u64 = 24 * 3600;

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
                file.lock_shared()?;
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
        file.lock()?;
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
