//! The transcript of a caller that brings none.

use std::{
    fs::{self, OpenOptions},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use futures_util::{FutureExt, future::ready};

use crate::{
    api::{Pending, ReadLimits, Transcript},
    error::{Code, Error},
    text::to_json,
    turn::Message,
};

pub enum Journal {
    /// One group of messages a line.
    File(PathBuf),
    Memory(Mutex<Vec<Message>>),
}

impl Default for Journal {
    fn default() -> Self {
        Self::Memory(Mutex::default())
    }
}

impl Journal {
    /// It only grows, so its length marks a place in it.
    fn length(&self) -> Option<String> {
        match self {
            Self::File(path) => Some(fs::metadata(path).ok()?.len().to_string()),
            Self::Memory(journal) => Some(journal.lock().unwrap().len().to_string()),
        }
    }
}

impl Transcript for Journal {
    fn append(&self, messages: &[Message]) -> Pending<()> {
        let outcome = match self {
            Self::File(path) => {
                append_line(path, &to_json(&messages)).map_err(|error| storage_error(path, &error))
            }
            Self::Memory(journal) => {
                journal.lock().unwrap().extend_from_slice(messages);
                Ok(())
            }
        };
        ready(outcome).boxed()
    }

    fn read(&self, _: &ReadLimits) -> Pending<Vec<Message>> {
        match self {
            Self::File(path) => {
                let path = path.clone();
                let read = move || read_lines(&path).map_err(|error| storage_error(&path, &error));
                tokio::task::spawn_blocking(read)
                    .map(|read| read.map_err(|_| Error::bug())?)
                    .boxed()
            }
            Self::Memory(journal) => ready(Ok(journal.lock().unwrap().clone())).boxed(),
        }
    }

    fn cursor(&self) -> Pending<Option<String>> {
        ready(Ok(self.length())).boxed()
    }

    fn is_current(&self, cursor: &str) -> Pending<bool> {
        ready(Ok(self.length().as_deref() == Some(cursor))).boxed()
    }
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
