//! A session inside a runtime, and the calls that shape and drive it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Runtime, effort::Effort, event_log::attachments, files};
use crate::{
    auth::Identity,
    error::{Code, Error, Result},
    provider::{Model, RequestSettings, SessionProvider},
    text::digest,
    tokens,
    tools::{Declaration, Image, OfferedNames, ToolSet},
};

const UNREACHABLE_TOKENS: u64 = 100_000_000;
const MAX_PROMPT_BYTES: usize = 16 << 20;
/// In base64, over all the images of one message.
const MAX_IMAGE_BYTES: usize = 48 << 20;

/// What only a create or a resume can set.
#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    pub telemetry: bool,
    pub hooks: bool,
    /// An answer that reaches the output limit ends there. Otherwise the runtime asks for the rest.
    pub caps_output: bool,
}

/// What may differ from one turn of a session to the next.
#[derive(Clone)]
pub struct Settings {
    pub options: Options,
    pub system_message: Arc<str>,
    pub tools: Arc<ToolSet>,
    pub ask_user: bool,
    pub effort: Option<Effort>,
    /// In order of preference.
    pub auto_tiers: Vec<String>,
    /// These three are for the proxy.
    pub request: Arc<RequestSettings>,
    pub reasons: bool,
    pub context_window: Option<u64>,
}

impl Settings {
    /// About what the system message and the tools add to each request.
    pub fn tokens(&self) -> u64 {
        tokens::estimate(&self.system_message) + self.tools.tokens()
    }

    pub fn offered_names(&self) -> OfferedNames {
        OfferedNames {
            tools: self.tools.clone(),
            ask_user: self.ask_user,
        }
    }

    /// A bare name would enable the built-in tool of that name, so only these two patterns are ever sent.
    fn available_tools(&self) -> &'static [&'static str] {
        if self.ask_user {
            &["custom:*", "builtin:ask_user"]
        } else {
            &["custom:*"]
        }
    }

    /// Append mode would add 7 KB about built-in tools that the model does not have.
    fn system_message(&self) -> Value {
        json!({ "mode": "replace", "content": self.system_message })
    }
}

/// What stays the same for the life of a session.
pub struct SessionConfig<'a> {
    pub identity: &'a Identity,
    pub model: &'a Model,
    pub provider: Option<&'a SessionProvider>,
    pub working_directory: &'a Path,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UserInput {
    pub prompt: String,
    /// What the transcript holds as the message's `text`, if `prompt` adds context to it. Default: `prompt`.
    #[ts(optional)]
    pub stored_text: Option<String>,
    /// The id of the prompt's message. Give a retry the same one, and it is stored once. Default: a random one.
    #[ts(as = "Option<_>", optional)]
    #[serde(default = "UserInput::unnamed_id")]
    pub prompt_id: String,
    #[serde(default)]
    #[ts(type = "readonly Image[]", optional)]
    pub images: Vec<Image>,
}

/// Begins the id of a prompt that its caller gave none.
pub const UNNAMED: &str = "unnamed-";

impl UserInput {
    pub fn check_size(&self) -> Result<()> {
        let image_bytes = self.images.iter().map(|image| image.data.len()).sum();
        for (what, size, limit) in [
            ("text", self.prompt.len(), MAX_PROMPT_BYTES),
            ("images", image_bytes, MAX_IMAGE_BYTES),
        ] {
            if size > limit {
                let message = format!(
                    "The message has {size} bytes of {what}, and the limit is {limit}. Send less at once."
                );
                return Err(Error::new(Code::LimitExceeded, message));
            }
        }
        Ok(())
    }

    fn unnamed_id() -> String {
        format!("{UNNAMED}{}", crate::text::random_id())
    }

    /// What the runtime echoes when it takes the message. The caller's id may be of any length or script.
    pub fn marker(&self) -> String {
        digest(&self.prompt_id, 32)
    }
}

#[derive(Serialize)]
struct WithTools<'a> {
    #[serde(flatten)]
    params: Value,
    tools: Vec<&'a Declaration>,
}

#[derive(Clone)]
pub struct Session {
    pub runtime: Arc<Runtime>,
    pub id: String,
    pub home: PathBuf,
}

impl Session {
    fn call(
        &self,
        method: &'static str,
        mut params: Value,
    ) -> impl Future<Output = Result<()>> + use<> {
        params["sessionId"] = self.id.as_str().into();
        let answer = self.runtime.call::<IgnoredAny, _>(method, &params);
        async move { answer.await.map(drop) }
    }

    pub async fn create(&self, fixed: &SessionConfig<'_>, settings: &Settings) -> Result<()> {
        self.open(
            "session.create",
            self.config(fixed, settings),
            fixed.model,
            settings,
        )
        .await
    }

    pub async fn resume(&self, fixed: &SessionConfig<'_>, settings: &Settings) -> Result<()> {
        let mut config = self.config(fixed, settings);
        // Pending work would run a tool again, and recovery would skip damaged history in silence.
        config["continuePendingWork"] = false.into();
        config["allowTranscriptRecovery"] = false.into();
        self.open("session.resume", config, fixed.model, settings)
            .await
    }

    async fn open(
        &self,
        method: &'static str,
        params: Value,
        model: &Model,
        settings: &Settings,
    ) -> Result<()> {
        files::clear_config(&self.home);
        let opened: Value = self
            .runtime
            .call(
                method,
                &WithTools {
                    params,
                    tools: settings.tools.declarations(),
                },
            )
            .await?;
        self.call(
            "session.options.update",
            json!({ "skipCustomInstructions": true }),
        )
        .await?;
        // An effort survives a resume that omits it.
        if opened["modelState"]["reasoningEffort"] != json!(self.effort(model, settings)) {
            self.set_effort(model, self.effort(model, settings)).await;
        }
        // So does a tier.
        if method == "session.resume" || !settings.auto_tiers.is_empty() {
            self.set_tier(model, settings).await;
        }
        Ok(())
    }

    /// Nothing on disk may make the runtime run a hook, start a server or load instructions.
    fn config(&self, fixed: &SessionConfig, settings: &Settings) -> Value {
        let mut config = json!({
            "sessionId": self.id,
            "model": fixed.model.id,
            "configDir": files::config_dir(&self.home),
            "workingDirectory": fixed.working_directory,
            "systemMessage": settings.system_message(),
            "availableTools": settings.available_tools(),
            // Switched off, the runtime still compacts or drops messages at its limit, so that is out of reach.
            "modelCapabilities": { "limits": { "max_prompt_tokens": UNREACHABLE_TOKENS, "max_context_window_tokens": UNREACHABLE_TOKENS } },
            "infiniteSessions": { "enabled": false },
            "enableSessionTelemetry": settings.options.telemetry,
            "hooks": settings.options.hooks,
            "streaming": true,
            "requestPermission": true,
            "requestUserInput": true,
            "toolSearch": { "enabled": false },
            // A large result would become a file that the model has no tool to read.
            "largeOutput": { "enabled": false },
            "memory": { "enabled": false },
            "enableConfigDiscovery": false,
            "enableOnDemandInstructionDiscovery": false,
            "enableFileHooks": false,
            "enableHostGitOperations": false,
            "enableSessionStore": false,
            "enableSkills": false,
            "skipEmbeddingRetrieval": true,
            "customAgentsLocalOnly": true,
            "embeddingCacheStorage": "in-memory",
            "mcpOAuthTokenStorage": "in-memory",
        });
        if let Some(provider) = fixed.provider {
            config["provider"] = json!(provider);
            config["provider"]["maxPromptTokens"] = UNREACHABLE_TOKENS.into();
            // For a model that it does not know, the runtime drops the images in tool results.
            config["modelCapabilities"]["supports"] = json!({ "vision": fixed.model.has_vision() });
        }
        if let Some(token) = fixed.identity.token() {
            config["gitHubToken"] = token.secret.expose().into();
        }
        config
    }

    /// Sends only what differs.
    pub async fn update(&self, model: &Model, old: &Settings, new: &Settings) -> Result<()> {
        if !Arc::ptr_eq(&old.tools, &new.tools) {
            let tools = WithTools {
                params: json!({ "sessionId": self.id }),
                tools: new.tools.declarations(),
            };
            self.runtime
                .call::<IgnoredAny, _>("session.tools.set", &tools)
                .await?;
        }
        if old.system_message != new.system_message || old.ask_user != new.ask_user {
            let patch = json!({ "systemMessage": new.system_message(), "availableTools": new.available_tools() });
            self.call("session.options.update", patch).await?;
        }
        if old.effort != new.effort {
            self.set_effort(model, self.effort(model, new)).await;
        }
        if old.auto_tiers != new.auto_tiers {
            self.set_tier(model, new).await;
        }
        Ok(())
    }

    async fn set_tier(&self, model: &Model, settings: &Settings) {
        let mut listed = self.runtime.models.get().into_iter().flatten();
        let Some(tiers) = listed
            .find(|listed| listed.id == model.id)
            .and_then(|listed| listed.tiers.as_ref())
        else {
            return;
        };
        let tier = settings.auto_tiers.iter().find(|tier| tiers.contains(tier));
        if let Err(error) = self
            .call("session.model.switchAutoTier", json!({ "autoTier": tier }))
            .await
        {
            tracing::warn!("The tier of auto stays as it was: {error}");
        }
    }

    /// GitHub refuses an effort that it does not list for the model.
    fn effort(&self, model: &Model, settings: &Settings) -> Option<Effort> {
        let mut listed = self.runtime.models.get().into_iter().flatten();
        match listed.find(|listed| listed.id == model.id && model.id != "auto") {
            Some(listed) => settings.effort?.nearest(&listed.reasoning_efforts),
            None => settings.effort?.common(),
        }
    }

    /// An effort that the model does not offer is no reason to fail the turn.
    async fn set_effort(&self, model: &Model, effort: Option<Effort>) {
        // Only a switch clears the effort. Before a session's first turn it refuses some that GitHub lists.
        let setting = match effort {
            Some(_) => self.call(
                "session.model.setReasoningEffort",
                json!({ "reasoningEffort": effort }),
            ),
            None => self.call(
                "session.model.switchTo",
                json!({ "modelId": model.id, "reasoningEffort": null }),
            ),
        };
        if let Err(error) = setting.await {
            tracing::warn!(
                "The reasoning effort of {} stays as it was: {error}",
                model.id
            );
        }
    }

    pub fn send(&self, input: &UserInput) -> impl Future<Output = Result<()>> + use<> {
        self.send_message(message(input))
    }

    /// Calls the model on the history as it stands, with no new message.
    pub fn proceed(&self) -> impl Future<Output = Result<()>> + use<> {
        files::clear_config(&self.home);
        self.call("session.sendMessages", json!({ "messages": [] }))
    }

    pub fn steer(&self, input: &UserInput) -> impl Future<Output = Result<()>> + use<> {
        let mut params = message(input);
        params["mode"] = "immediate".into();
        self.send_message(params)
    }

    fn send_message(&self, params: Value) -> impl Future<Output = Result<()>> + use<> {
        files::clear_config(&self.home);
        self.call("session.send", params)
    }

    /// The runtime may lose an abort that comes before it has acknowledged the send.
    pub fn abort(&self) -> impl Future<Output = Result<()>> + use<> {
        self.call("session.abort", json!({}))
    }

    pub async fn detach(&self) -> Result<()> {
        self.runtime.forget(&self.id);
        self.call("session.detach", json!({})).await
    }
}

fn message(input: &UserInput) -> Value {
    json!({ "prompt": input.prompt, "clientTurnId": input.marker(), "attachments": attachments(&input.images) })
}
