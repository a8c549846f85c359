//! The files that the runtime keeps under its home.

use std::{
    collections::{BTreeMap, HashSet},
    fs::{self, DirBuilder, File},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
};

use serde::Deserialize;
use serde_json::value::RawValue;

use crate::{
    error::{Code, Error, Result},
    text::to_json,
};

const SESSIONS: &str = "session-state";
pub(super) const LOG_NAME: &str = "events.jsonl";

/// Creates the home, private to its owner.
pub fn prepare_home(home: &Path) -> Result<()> {
    create_private_dir(home)
        .and_then(|()| tempfile::tempfile_in(home).map(drop))
        .or_else(|error| match error.kind() {
            // A full disk may clear, and a turn can run without saving.
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded if home.is_dir() => Ok(()),
            _ => Err(Error::new(
                Code::StorageFailed,
                format!(
                    "Cannot write to the Copilot home {}: {error}. Make it a writable folder.",
                    home.display()
                ),
            )),
        })
}

pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Sessions get a configuration folder of ours. No setting stops the runtime from starting the MCP servers and
/// plugins that it finds in theirs, and the home itself may be one that the user shares with Copilot's own tools.
pub fn config_dir(home: &Path) -> PathBuf {
    home.join("openclaw-runtime")
}

/// Removes whatever has been put in that folder. The runtime reads it again at every message.
pub fn clear_config(home: &Path) {
    for entry in fs::read_dir(config_dir(home))
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| entry.file_name() != SESSIONS)
    {
        _ = fs::remove_file(entry.path()).or_else(|_| fs::remove_dir_all(entry.path()));
    }
}

fn sessions_dir(home: &Path) -> PathBuf {
    config_dir(home).join(SESSIONS)
}

pub fn write_log(home: &Path, session_id: &str, log: &str) -> Result<()> {
    let folder = sessions_dir(home).join(session_id);
    let written = create_private_dir(&folder).and_then(|()| fs::write(folder.join(LOG_NAME), log));
    written.map_err(|error| {
        let fix = "Free some space, or check its permissions.";
        Error::new(
            Code::StorageFailed,
            format!(
                "Cannot write a session to {}: {error}. {fix}",
                folder.display()
            ),
        )
    })
}

/// Marks a session as attached, to all processes, until the file is dropped. The runtime's own locks are advisory.
pub fn hold(home: &Path, session_id: &str) -> Option<File> {
    File::create(sessions_dir(home).join(session_id).join("openclaw.lock"))
        .ok()
        .filter(|file| file.try_lock().is_ok())
}

/// Whether the session's log is whole, holds the event, and has no prompt after it.
///
/// Without a word, the runtime resumes a log that has lost its tail or holds an unanswered prompt, and it mends
/// a damaged one by writing on after the gap.
pub fn log_ends_with(home: &Path, session_id: &str, event_id: &str) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Line {
        id: String,
        parent_id: Option<String>,
        r#type: String,
    }
    let Ok(log) = File::open(sessions_dir(home).join(session_id).join(LOG_NAME)) else {
        return false;
    };
    let mut ids = HashSet::new();
    let ends_there = BufReader::new(log).lines().try_fold(false, |found, text| {
        let line: Line = serde_json::from_str(&text.ok()?).ok()?;
        let found = line.id == event_id || (found && line.r#type != "user.message");
        let follows_on = line.parent_id.is_none_or(|parent| ids.contains(&parent));
        ids.insert(line.id);
        follows_on.then_some(found)
    });
    ends_there == Some(true)
}

/// Takes the runtime's bookkeeping out of a log that no session has open. A resume holds every event in memory, and
/// these are half of it.
pub fn trim_log(home: &Path, session_id: &str) -> io::Result<()> {
    const BOOKKEEPING: [&str; 5] = [
        "assistant.turn_start",
        "assistant.turn_end",
        "session.usage_record",
        "session.resume",
        "session.shutdown",
    ];
    let folder = sessions_dir(home).join(session_id);
    let log = fs::read_to_string(folder.join(LOG_NAME))?;
    let mut trimmed = String::new();
    let mut last_id = RawValue::NULL;
    for line in log.lines() {
        let mut event: BTreeMap<&str, &RawValue> = serde_json::from_str(line)?;
        let kind = event
            .get("type")
            .map_or("", |kind| kind.get().trim_matches('"'));
        if !BOOKKEEPING.contains(&kind) {
            event.insert("parentId", last_id);
            last_id = event.get("id").copied().unwrap_or(RawValue::NULL);
            trimmed += &(to_json(&event) + "\n");
        }
    }
    let mut file = tempfile::NamedTempFile::new_in(&folder)?;
    file.write_all(trimmed.as_bytes())?;
    file.persist(folder.join(LOG_NAME))?;
    Ok(())
}

/// Also removes the lock file, which the runtime's own delete leaves.
pub fn remove_session(home: &Path, session_id: &str) {
    let sessions = sessions_dir(home);
    _ = fs::remove_dir_all(sessions.join(session_id));
    _ = fs::remove_file(
        sessions
            .join(".session-operation-locks")
            .join(format!("{session_id}.lock")),
    );
}

pub fn remove_sessions(home: &Path, is_doomed: impl Fn(&str, &fs::DirEntry) -> bool) {
    for entry in fs::read_dir(sessions_dir(home))
        .into_iter()
        .flatten()
        .flatten()
    {
        if let Some(id) = entry
            .file_name()
            .to_str()
            .filter(|id| is_doomed(id, &entry))
        {
            remove_session(home, id);
        }
    }
}
