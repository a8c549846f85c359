//! What we read of the runtime's request. Its other fields are defaults for GitHub's service, and are left out.

use serde::Deserialize;

use super::node::{Node, Object};

#[derive(Deserialize)]
pub struct Sent<'a> {
    #[serde(borrow)]
    pub model: Option<Node<'a>>,
    #[serde(alias = "input")]
    pub messages: Vec<Object<'a>>,
    #[serde(default)]
    pub system: Vec<Object<'a>>,
    pub instructions: Option<Node<'a>>,
    #[serde(default)]
    pub tools: Vec<Object<'a>>,
    pub stream: Option<bool>,
    pub stream_options: Option<Node<'a>>,
    pub store: Option<Node<'a>>,
    pub max_tokens: Option<u64>,
    pub max_completion_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub reasoning_effort: Option<Node<'a>>,
    pub reasoning: Option<Node<'a>>,
    pub include: Option<Node<'a>>,
    pub thinking: Option<Node<'a>>,
    pub output_config: Option<Node<'a>>,
}

impl Sent<'_> {
    /// The field's name and value.
    pub fn output_limit(&self) -> Option<(&'static str, u64)> {
        let limits = [
            self.max_tokens,
            self.max_completion_tokens,
            self.max_output_tokens,
        ];
        let mut named = crate::provider::OUTPUT_LIMITS.into_iter().zip(limits);
        named.find_map(|(name, limit)| Some((name, limit?)))
    }
}
