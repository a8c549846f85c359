//! Removes the files that nothing refers to any more.

use std::{
    fs,
    path::{Path, PathBuf},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

use super::files::{ChatFiles, ONE_OFF_PREFIX, chats_dir};
use crate::{runtime::files::remove_sessions, text::random_id};

/// The extension of a folder that a reset has moved starts with this and the time.
const ASIDE: &str = "removed-";
/// No caller's transaction stays open this long.
const ABANDONED_AFTER_SECONDS: u64 = 600;
/// No turn lasts this long, so a one-off session of this age was left by a crash.
const ORPHAN_AGE: Duration = Duration::from_secs(3 * 24 * 3600);

/// Where a reset moves the conversation's folder.
pub fn aside_path(files: &ChatFiles) -> PathBuf {
    files
        .folder()
        .with_extension(format!("{ASIDE}{}-{}", now_in_seconds(), random_id()))
}

/// Removes the conversation's runtime sessions, but for one.
pub fn sweep_sessions(files: &ChatFiles, keep: Option<&str>) {
    let prefix = files.session_prefix();
    remove_sessions(&files.home, |id, _| {
        id.starts_with(&prefix) && Some(id) != keep
    });
}

/// Spares the session of a turn that began after the reset.
pub fn sweep_after_reset(files: &ChatFiles, attached: Option<&str>) {
    // A turn in another process finds that it cannot save, and removes its own files.
    let lock = files.try_lock();
    if matches!(lock, Ok(None)) {
        return;
    }
    let record = files.read_record().unwrap_or_default();
    sweep_sessions(
        files,
        attached.or(record.session().map(|session| &*session.id)),
    );
    if lock.is_ok() && !files.folder().exists() {
        _ = fs::remove_file(files.lock_path());
    }
}

/// Removes old one-off sessions, and finishes the resets that a crash cut off after their commit.
pub fn remove_crash_leftovers(home: &Path) {
    remove_sessions(home, is_orphan);
    for entry in fs::read_dir(chats_dir(home))
        .into_iter()
        .flatten()
        .flatten()
    {
        if let Some(name) = entry.file_name().to_str().and_then(abandoned_chat) {
            sweep_after_reset(
                &ChatFiles {
                    home: home.into(),
                    name: name.into(),
                },
                None,
            );
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

fn abandoned_chat(file_name: &str) -> Option<&str> {
    let (name, extension) = file_name.split_once('.')?;
    let (moved_at, _) = extension.strip_prefix(ASIDE)?.split_once('-')?;
    let age = now_in_seconds().saturating_sub(moved_at.parse().ok()?);
    (age > ABANDONED_AFTER_SECONDS).then_some(name)
}

fn is_orphan(session_id: &str, folder: &fs::DirEntry) -> bool {
    let is_old = |modified: SystemTime| modified.elapsed().is_ok_and(|age| age > ORPHAN_AGE);
    session_id.starts_with(ONE_OFF_PREFIX)
        && folder
            .metadata()
            .and_then(|metadata| metadata.modified())
            .is_ok_and(is_old)
}

fn now_in_seconds() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}
