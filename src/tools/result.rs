//! What a tool returned, as the model will read it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

use crate::text::clip;

/// In base64, over all the images of one result.
const MAX_IMAGE_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    /// Base64.
    pub data: Arc<str>,
    pub mime_type: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(tag = "type", rename_all = "camelCase")]
enum BinaryResult {
    Image(Image),
}

#[derive(Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct ToolReturn {
    /// Loosely typed: the tool has run, so an odd block must not turn its result into a failure.
    #[ts(type = "unknown")]
    pub content: Value,
    pub is_error: bool,
    pub terminate: bool,
}

impl ToolReturn {
    fn failure(reason: String) -> Self {
        Self {
            content: reason.into(),
            is_error: true,
            terminate: false,
        }
    }

    /// Says that the tool has run, or the model would call it again.
    pub fn unreadable(cause: &str) -> Self {
        Self::failure(format!(
            "The tool ran, but its result could not be read. {cause}"
        ))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SdkToolResult {
    #[ts(type = r#""success" | "failure""#)]
    result_type: &'static str,
    pub text_result_for_llm: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[ts(as = "Option<_>", optional)]
    binary_results_for_llm: Vec<BinaryResult>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub terminate: bool,
}

/// How much of a result's text the model is given.
#[derive(Clone, Copy)]
pub struct ResultLimit {
    pub bytes: usize,
    pub chars: Option<usize>,
}

impl ResultLimit {
    pub const fn bytes(bytes: usize) -> Self {
        Self { bytes, chars: None }
    }

    /// The text as the model reads it, in a turn and in a rebuild alike.
    pub fn apply(self, text: &str, has_images: bool) -> String {
        if text.is_empty() && !has_images {
            // Some providers refuse an empty result.
            return "(no output)".into();
        }
        // As in OpenClaw: a CJK character is about one token, and so are four others.
        let weight = |character| if character >= '\u{2e80}' { 4 } else { 1 };
        let text = clip(text, self.chars.unwrap_or(usize::MAX), weight);
        clip(&text, self.bytes, char::len_utf8).into_owned()
    }
}

impl SdkToolResult {
    pub fn new(returned: ToolReturn, limit: ResultLimit) -> Self {
        let blocks = match returned.content {
            Value::Array(blocks) => blocks,
            Value::Null => vec![],
            block => vec![block],
        };
        let (mut texts, mut images, mut image_bytes) = (vec![], vec![], 0);
        for block in blocks {
            match read_block(block) {
                Block::Text(text) => texts.push(text),
                Block::Image(image) if image_bytes + image.data.len() <= MAX_IMAGE_BYTES => {
                    image_bytes += image.data.len();
                    images.push(BinaryResult::Image(image));
                }
                Block::Image(_) => texts.push(format!(
                    "[image left out: a result holds at most {MAX_IMAGE_BYTES} bytes of images]"
                )),
            }
        }
        let text = limit.apply(&texts.join("\n"), !images.is_empty());
        Self {
            result_type: if returned.is_error {
                "failure"
            } else {
                "success"
            },
            error: returned.is_error.then(|| text.clone()),
            text_result_for_llm: text,
            binary_results_for_llm: images,
            terminate: returned.terminate,
        }
    }

    pub fn into_images(self) -> Vec<Image> {
        let images = self.binary_results_for_llm.into_iter();
        images.map(|BinaryResult::Image(image)| image).collect()
    }

    pub fn failure(reason: &str) -> Self {
        Self::new(
            ToolReturn::failure(reason.into()),
            ResultLimit::bytes(usize::MAX),
        )
    }
}

enum Block {
    Text(String),
    Image(Image),
}

fn read_block(mut block: Value) -> Block {
    if block["type"] == "text" && block["text"].is_string() {
        block = block["text"].take();
    }
    if block["type"] == "image" {
        return serde_json::from_value(block)
            .map_or_else(|_| Block::Text("[image without data]".into()), Block::Image);
    }
    Block::Text(match block {
        Value::String(text) => text,
        other => other.to_string(),
    })
}
