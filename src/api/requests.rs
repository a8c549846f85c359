//! What a caller asks for. A prompt and a turn's tools are large, so they cross as arguments of their own.

use std::{fmt, path::PathBuf, sync::Arc};

use serde::{
    Deserialize, Deserializer,
    de::{self, MapAccess, Visitor, value::MapAccessDeserializer},
};
use ts_rs::TS;

use super::options::{Credits, Millis};
use crate::{
    auth::{AgentLocation, CallerProcess, Credentials},
    flattened::keeping_paths,
    provider::{CopilotProvider, Model, RequestSettings},
    runtime::effort::Effort,
    secret::Secret,
};

/// A request, with what `lib/` adds about its sender.
#[derive(Deserialize, TS)]
#[serde(bound(deserialize = "Request: Deserialize<'de>"))]
pub struct FromCaller<Request> {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub request: Request,
    pub process: CallerProcess,
    #[serde(default)]
    #[ts(as = "Option<_>", optional)]
    pub has: GivenCallbacks,
}

/// Which of the optional callbacks the caller gave.
#[derive(Clone, Copy, Default, Deserialize, TS)]
pub struct GivenCallbacks {
    pub transcript: bool,
    pub events: bool,
    pub question: bool,
    pub hooks: bool,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct CopilotProviderInput {
    pub model: Model,
    pub resolved_api_key: Option<Secret>,
    /// The same as `model.request.allowPrivateNetwork`.
    pub allow_private_network: Option<bool>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ProxyRequest {
    pub provider: CopilotProvider,
    pub request_settings: Option<RequestSettings>,
}

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct ModelAccess {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub credentials: Credentials,
    /// A string names a subscription model, with or without `github-copilot/`.
    #[serde(default, deserialize_with = "name_or_model")]
    #[ts(type = "string | CopilotModel")]
    pub model: Model,
    /// Keeps the runtime's files in memory, and stores nothing.
    pub incognito: Option<bool>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct SessionRequest {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub access: ModelAccess,
    /// Names the conversation. Without it, the session is deleted after the turn.
    pub session_id: Option<String>,
    pub working_directory: Option<PathBuf>,
    pub infinite_session_config: Option<InfiniteSessionConfig>,
    /// Default `false`.
    pub enable_session_telemetry: Option<bool>,
    /// Applied to each request to a user's endpoint.
    pub request_settings: Option<RequestSettings>,
    /// Replaces the pool's, for this call.
    pub inactivity_timeout_ms: Option<Millis>,
    /// For the model `auto`: the first of these that the account lists is used, or else GitHub's default.
    pub auto_tiers: Option<Vec<String>>,
}

/// When a conversation is compacted. A share is of the model's prompt limit.
#[derive(Clone, Copy, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct InfiniteSessionConfig {
    /// Automatic compaction. Default `true`.
    pub enabled: Option<bool>,
    /// The share at which it starts in the background, once a turn has ended. Default 0.8; at 1 it never does.
    pub background_compaction_threshold: Option<f64>,
    /// The share at which the turn waits for it. Default 0.95.
    pub buffer_exhaustion_threshold: Option<f64>,
    /// How much of the newest conversation stays word for word. Default 20,000.
    pub keep_recent_tokens: Option<u64>,
}

#[derive(Deserialize, TS)]
pub struct TurnRequest {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub session: SessionRequest,
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub options: TurnOptions,
}

/// What may change from turn to turn.
#[derive(Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TurnOptions {
    /// Replaces the runtime's own system prompt. Keep it the same between turns, so that provider caches hit.
    pub system_message: Option<Arc<str>>,
    pub reasoning_effort: Option<Effort>,
    /// OpenClaw's think level, used where `reasoningEffort` is absent.
    pub think_level: Option<String>,
    /// A longer tool result loses its middle, as does one over half the context. CJK characters count four times.
    pub max_tool_result_chars: Option<usize>,
    /// Ends the turn at a provider's first passing failure, with a `retryable` error, for a caller that retries.
    pub caller_retries: Option<bool>,
    /// What your earlier tries of this turn cost. It counts toward `spendingCap.perTurn`.
    pub earlier_credits: Option<Credits>,
}

#[derive(Deserialize, TS)]
#[ts(optional_fields)]
pub struct CompactRequest {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub session: SessionRequest,
    /// What the summary should keep.
    pub instructions: Option<String>,
}

#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct SessionLocation {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub agent: AgentLocation,
    pub session_id: String,
}

/// Whose login it is.
#[derive(Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct LoginOwner {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub agent: AgentLocation,
    pub github_domain: Option<String>,
}

#[derive(Deserialize, TS)]
pub struct LoginRequest {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub owner: LoginOwner,
    pub token: Secret,
}

/// An untagged enum would not say which field of a model is wrong.
fn name_or_model<'de, D: Deserializer<'de>>(from: D) -> Result<Model, D::Error> {
    struct NameOrModel;
    impl<'de> Visitor<'de> for NameOrModel {
        type Value = Model;

        fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
            out.write_str("a name such as \"auto\", or a CopilotModel")
        }

        fn visit_str<E: de::Error>(self, name: &str) -> Result<Model, E> {
            Ok(Model::subscription(name))
        }

        fn visit_map<A: MapAccess<'de>>(self, fields: A) -> Result<Model, A::Error> {
            Model::deserialize(MapAccessDeserializer::new(fields))
        }
    }
    from.deserialize_any(NameOrModel)
}
