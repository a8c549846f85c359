//! What a route's requests are to be edited with.

use std::sync::Arc;

use crate::{provider::RequestSettings, tools::ToolSet};

#[derive(Default)]
pub struct Editor {
    pub settings: Arc<RequestSettings>,
    /// The runtime turns a schema's bounds into prose, so these schemas replace its own.
    pub tools: Arc<ToolSet>,
    /// The caller has set an effort, so the runtime's reasoning fields are not its defaults.
    pub has_effort: bool,
    /// For a Claude model that takes one. The runtime's is the same at each effort.
    pub thinking_budget: Option<u64>,
    /// The model is known to reason, so Responses must be asked for what is to be sent back.
    pub reasons: bool,
    pub context_window: Option<u64>,
}
