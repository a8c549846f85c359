//! What a tool returned, as the model will read it.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::clip;

/// In base64, over all the images of one result.
const MAX_IMAGE_BYTES: usize = 32 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename = "image", rename_all = "camelCase")]
pub struct Image {
    pub data: String,
    pub mime_type: String,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolReturn {
    /// Loosely typed: the tool has run, so an odd block must not turn its result into a failure.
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

#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ToolOutput {
    result_type: &'static str,
    pub text_result_for_llm: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    binary_results_for_llm: Vec<Image>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    pub terminate: bool,
}

impl ToolOutput {
    pub fn new(returned: ToolReturn, max_text_bytes: usize) -> Self {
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
                    images.push(image);
                }
                Block::Image(_) => texts.push(format!(
                    "[image left out: a result holds at most {MAX_IMAGE_BYTES} bytes of images]"
                )),
            }
        }
        let text = match clip(&texts.join("\n"), max_text_bytes) {
            // Some providers refuse an empty result.
            text if text.is_empty() && images.is_empty() => "(no output)".into(),
            text => text.into_owned(),
        };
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

    pub fn failure(reason: &str) -> Self {
        Self::new(ToolReturn::failure(reason.into()), usize::MAX)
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
