//! Lists that grow at their end: the transcript of a caller that brings none, and a conversation's sent forms.

use std::{
    fs::{self, OpenOptions},
    io::{self, BufRead, BufReader, Write},
    path::{Path, PathBuf},
    sync::Mutex,
};

use futures_util::{FutureExt, future::ready};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;

use crate::{
    api::{NewSummary, Pending, ReadLimits, Transcript, TranscriptExtras},
    error::{Code, Error, Result},
    text::to_json,
    turn::Message,
};

pub enum Journal<T> {
    /// One JSON array a line.
    File(PathBuf),
    Memory(Mutex<Vec<T>>),
}

impl<T> Default for Journal<T> {
    fn default() -> Self {
        Self::Memory(Mutex::default())
    }
}

impl<T: Clone + Serialize + DeserializeOwned + Send + 'static> Journal<T> {
    pub fn add(&self, items: &[T]) -> Result<()> {
        match self {
            Self::File(path) => {
                append_line(path, &to_json(&items)).map_err(|error| storage_error(path, &error))
            }
            Self::Memory(kept) => {
                kept.lock().unwrap().extend_from_slice(items);
                Ok(())
            }
        }
    }

    pub fn all(&self) -> Pending<Vec<T>> {
        match self {
            Self::File(path) => {
                let path = path.clone();
                let read = move || read_lines(&path).map_err(|error| storage_error(&path, &error));
                tokio::task::spawn_blocking(read)
                    .map(|read| read.map_err(|_| Error::bug())?)
                    .boxed()
            }
            Self::Memory(kept) => ready(Ok(kept.lock().unwrap().clone())).boxed(),
        }
    }

    pub fn clear(&self) {
        match self {
            Self::File(path) => _ = fs::remove_file(path),
            Self::Memory(kept) => kept.lock().unwrap().clear(),
        }
    }

    /// A transcript only grows, so its length marks a place in it.
    fn length(&self) -> Option<String> {
        match self {
            Self::File(path) => Some(fs::metadata(path).ok()?.len().to_string()),
            Self::Memory(kept) => Some(kept.lock().unwrap().len().to_string()),
        }
    }
}

impl Transcript for Journal<Message> {
    fn append(&self, messages: &[Message], _: &Option<Value>) -> Pending<()> {
        ready(self.add(messages)).boxed()
    }

    fn read(&self, _: &ReadLimits) -> Pending<Vec<Message>> {
        self.all()
    }

    fn cursor(&self) -> Pending<Option<String>> {
        ready(Ok(self.length())).boxed()
    }

    fn is_current(&self, cursor: &str) -> Pending<bool> {
        ready(Ok(self.length().as_deref() == Some(cursor))).boxed()
    }
}

impl TranscriptExtras for Journal<Message> {
    fn append_summary(&self, _: &NewSummary) -> Pending<Option<bool>> {
        ready(Ok(None)).boxed()
    }

    fn snapshot(&self, _: &Message) -> Pending<Option<Value>> {
        ready(Ok(None)).boxed()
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

fn read_lines<T: DeserializeOwned>(path: &Path) -> io::Result<Vec<T>> {
    let file = match fs::File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(vec![]),
        opened => opened?,
    };
    let mut items = vec![];
    for line in BufReader::new(file).split(b'\n') {
        items.extend(serde_json::from_slice::<Vec<T>>(&line?).unwrap_or_default());
    }
    Ok(items)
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
