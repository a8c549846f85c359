//! A model of the subscription, as the runtime lists it.

use serde::Serialize;
use serde_json::Value;
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[skip_serializing_none]
#[derive(Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CopilotModelInfo {
    pub(super) id: String,
    name: String,
    pub(super) context_window: Option<u64>,
    /// The part of the window that a prompt may fill.
    pub(super) prompt_tokens: Option<u64>,
    max_tokens: Option<u64>,
    vision: bool,
    /// Empty for a model without reasoning.
    pub(super) reasoning_efforts: Vec<String>,
    /// Only for `auto`: the tiers that the account may choose.
    pub(super) tiers: Option<Vec<String>>,
}

pub(super) fn describe_model(model: &Value, auto: &Value) -> CopilotModelInfo {
    let limit = |name| {
        model["capabilities"]["limits"][name]
            .as_u64()
            .filter(|&tokens| tokens > 0)
    };
    let efforts = model["supportedReasoningEfforts"]
        .as_array()
        .into_iter()
        .flatten();
    let tiers = auto["tiers"].as_array().into_iter().flatten();
    let enabled = tiers.filter(|tier| tier["type"] == "auto" && tier["status"]["enabled"] == true);
    CopilotModelInfo {
        tiers: (model["id"] == "auto")
            .then(|| enabled.filter_map(|tier| text(&tier["id"])).collect()),
        id: text(&model["id"]).unwrap_or_default(),
        name: text(&model["name"]).unwrap_or_default(),
        context_window: limit("max_context_window_tokens"),
        prompt_tokens: limit("max_prompt_tokens"),
        max_tokens: limit("max_output_tokens"),
        vision: model["capabilities"]["supports"]["vision"] == true,
        reasoning_efforts: efforts.filter_map(text).collect(),
    }
}

pub(super) fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}
