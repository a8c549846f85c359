//! `Content-Length` framing.

use std::io;

use bytes::{Buf, Bytes, BytesMut};
use tokio_util::codec::Decoder;

/// The runtime sends a session's whole history in one frame, images included.
const MAX_FRAME_BYTES: usize = 512 << 20;
const MAX_HEADER_BYTES: usize = 1024;
const HEADER_END: &[u8] = b"\r\n\r\n";

pub fn encode(json: &str) -> Bytes {
    format!("Content-Length: {}\r\n\r\n{json}", json.len()).into()
}

pub struct FrameDecoder;

impl Decoder for FrameDecoder {
    type Item = BytesMut;
    type Error = io::Error;

    fn decode(&mut self, buffer: &mut BytesMut) -> io::Result<Option<BytesMut>> {
        let head = &buffer[..buffer.len().min(MAX_HEADER_BYTES)];
        let Some(header_bytes) = head
            .windows(HEADER_END.len())
            .position(|bytes| bytes == HEADER_END)
        else {
            return if head.len() < MAX_HEADER_BYTES {
                Ok(None)
            } else {
                Err(io::Error::other("it sent a frame without a header"))
            };
        };
        let length = content_length(&head[..header_bytes])
            .ok_or_else(|| io::Error::other("it sent a frame without a length"))?;
        if length > MAX_FRAME_BYTES {
            return Err(io::Error::other(format!(
                "it sent a frame of more than {MAX_FRAME_BYTES} bytes"
            )));
        }
        let start = header_bytes + HEADER_END.len();
        if buffer.len() < start + length {
            return Ok(None);
        }
        buffer.advance(start);
        let frame = buffer.split_to(length);
        if length > 1 << 20 {
            // Otherwise one large frame would pin its allocation for the life of the process.
            *buffer = BytesMut::from(&buffer[..]);
        }
        Ok(Some(frame))
    }
}

fn content_length(header: &[u8]) -> Option<usize> {
    let mut fields = str::from_utf8(header)
        .ok()?
        .lines()
        .filter_map(|line| line.split_once(':'));
    fields
        .find(|(name, _)| name.eq_ignore_ascii_case("content-length"))?
        .1
        .trim()
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn frames_survive_any_split() {
        let wire = [encode(r#"{"text":"é"}"#), encode("{}")].concat();
        for size in 1..=wire.len() {
            let (mut buffer, mut frames) = (BytesMut::new(), vec![]);
            for chunk in wire.chunks(size) {
                buffer.extend_from_slice(chunk);
                frames.extend(std::iter::from_fn(|| {
                    FrameDecoder.decode(&mut buffer).unwrap()
                }));
            }
            assert_eq!(frames, [r#"{"text":"é"}"#, "{}"]);
        }
    }

    #[test]
    fn a_bad_header_is_refused_before_its_body_is_read() {
        for header in [
            "Content-Length: 99999999999\r\n\r\n",
            "Content-Length: -1\r\n\r\n",
            "Other: 1\r\n\r\n",
            &"x".repeat(2000),
        ] {
            assert!(FrameDecoder.decode(&mut header.into()).is_err(), "{header}");
        }
    }
}
