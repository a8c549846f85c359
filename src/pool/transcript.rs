//! The record of a conversation: the caller's, or a journal of our own.

use std::{
    collections::HashSet,
    fs::{self, OpenOptions},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
};

use crate::{
    error::{Code, Error, Result},
    host::{Call, Host},
    json::to_json,
    turn::Message,
};

pub const JOURNAL_NAME: &str = "journal.v1.jsonl";

#[derive(Clone)]
pub enum Transcript {
    Caller(Host),
    /// One group of messages a line.
    File(PathBuf),
    Memory(Arc<Mutex<Vec<Message>>>),
}

impl Transcript {
    pub async fn append(&self, messages: &[Message]) -> Result<()> {
        match self {
            Self::Caller(host) => host.call_promptly(&Call::Append { messages }).await,
            Self::File(path) => {
                append_line(path, &to_json(&messages)).map_err(|error| storage_error(path, &error))
            }
            Self::Memory(journal) => {
                journal.lock().unwrap().extend_from_slice(messages);
                Ok(())
            }
        }
    }

    /// With `unwritten` at the end, and each id once.
    pub async fn read(&self, max_bytes: usize, unwritten: &[Vec<Message>]) -> Result<Vec<Message>> {
        let mut messages: Vec<Message> = match self {
            Self::Caller(host) => host.call_promptly(&Call::Read { max_bytes }).await?,
            Self::File(path) => {
                let file = path.clone();
                let read = tokio::task::spawn_blocking(move || read_lines(&file)).await;
                read.unwrap_or_else(|panic| Err(panic.into()))
                    .map_err(|error| storage_error(path, &error))?
            }
            Self::Memory(journal) => journal.lock().unwrap().clone(),
        };
        messages.extend(unwritten.iter().flatten().cloned());
        let mut seen = HashSet::new();
        messages.retain(|message| seen.insert(message.id().to_owned()));
        Ok(messages)
    }

    /// Doubt is answered with `None`, which costs a rebuild and nothing else.
    pub async fn cursor(&self) -> Option<String> {
        match self {
            Self::Caller(host) => doubtful(host.call_promptly(&Call::Cursor).await),
            Self::File(path) => fs::metadata(path)
                .ok()
                .map(|metadata| metadata.len().to_string()),
            Self::Memory(journal) => Some(journal.lock().unwrap().len().to_string()),
        }
    }

    pub async fn is_current(&self, cursor: &str) -> bool {
        match self {
            Self::Caller(host) => doubtful(host.call_promptly(&Call::IsCurrent { cursor }).await),
            _ => self.cursor().await.as_deref() == Some(cursor),
        }
    }
}

fn doubtful<T: Default>(answer: Result<T>) -> T {
    answer
        .inspect_err(|error| {
            tracing::warn!(
                "The transcript's position is unknown, so the session will be rebuilt: {error}"
            )
        })
        .unwrap_or_default()
}

/// The line break comes first, so that a write cut short spoils no later line.
fn append_line(path: &Path, json: &str) -> io::Result<()> {
    OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?
        .write_all(format!("\n{json}").as_bytes())
}

fn read_lines(path: &Path) -> io::Result<Vec<Message>> {
    let file = match fs::File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(vec![]),
        opened => opened?,
    };
    let mut messages = vec![];
    for line in BufReader::new(file).split(b'\n') {
        messages.extend(serde_json::from_slice::<Vec<Message>>(&line?).unwrap_or_default());
    }
    Ok(messages)
}

fn storage_error(path: &Path, error: &io::Error) -> Error {
    Error::new(
        Code::StorageFailed,
        format!(
            "Cannot use the journal {}: {error}. Free some space, or check its permissions.",
            path.display()
        ),
    )
}
