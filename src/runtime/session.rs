//! A session inside a runtime, and the calls that shape and drive it.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json};
use ts_rs::TS;

use super::{Runtime, files};
use crate::{
    auth::Identity,
    error::{Code, Error, Result},
    provider::{Model, SessionProvider},
    text::digest,
    tools::{Declaration, Image, ToolSet},
};

const MAX_PROMPT_BYTES: usize = 16 << 20;
/// In base64, over all the images of one message.
const MAX_IMAGE_BYTES: usize = 48 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ReasoningEffort")]
pub enum Effort {
    Low,
    Medium,
    High,
    Xhigh,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "InfiniteSessionConfig", optional_fields)]
pub struct InfiniteSessions {
    /// Automatic compaction. Default `true`.
    #[serde(skip_serializing_if = "Option::is_none")]
    enabled: Option<bool>,
    /// The share of the context at which it starts in the background. Default 0.8.
    #[serde(skip_serializing_if = "Option::is_none")]
    background_compaction_threshold: Option<f64>,
    /// The share at which the turn waits for it. Default 0.95.
    #[serde(skip_serializing_if = "Option::is_none")]
    buffer_exhaustion_threshold: Option<f64>,
}

impl InfiniteSessions {
    /// Switched off, the runtime still compacts at its usual threshold.
    fn as_meant(self) -> Self {
        match self.enabled {
            Some(false) => Self {
                background_compaction_threshold: Some(1.0),
                buffer_exhaustion_threshold: Some(1.0),
                ..self
            },
            _ => self,
        }
    }
}

/// What only a create or a resume can set.
#[derive(Clone, Copy, PartialEq)]
pub struct Options {
    pub infinite_sessions: InfiniteSessions,
    pub telemetry: bool,
    pub hooks: bool,
}

/// What may differ from one turn of a session to the next.
#[derive(Clone)]
pub struct Settings {
    pub options: Options,
    pub system_message: Arc<str>,
    pub tools: Arc<ToolSet>,
    pub ask_user: bool,
    pub effort: Option<Effort>,
}

impl Settings {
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

#[derive(Clone, Debug, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct UserInput {
    pub prompt: String,
    /// The id of the prompt's message. Give a retry the same one, and it is stored once. Default: a random one.
    #[ts(as = "Option<_>", optional)]
    #[serde(default = "crate::text::random_id")]
    pub prompt_id: String,
    #[serde(default)]
    #[ts(type = "readonly Image[]", optional)]
    pub images: Vec<Image>,
}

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
        if opened["modelState"]["reasoningEffort"] != json!(settings.effort) {
            self.set_effort(model, settings.effort).await;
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
            "infiniteSessions": settings.options.infinite_sessions.as_meant(),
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
            // For a model that it does not know, the runtime drops the images in tool results.
            config["modelCapabilities"] =
                json!({ "supports": { "vision": fixed.model.vision != Some(false) } });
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
            self.set_effort(model, new.effort).await;
        }
        Ok(())
    }

    /// An effort that the model does not offer is no reason to fail the turn.
    async fn set_effort(&self, model: &Model, effort: Option<Effort>) {
        if let Err(error) = self
            .call(
                "session.model.switchTo",
                json!({ "modelId": model.id, "reasoningEffort": effort }),
            )
            .await
        {
            tracing::warn!(
                "The reasoning effort of {} stays as it was: {error}",
                model.id
            );
        }
    }

    /// Starts a turn. `carried` goes before the prompt.
    pub fn send(
        &self,
        input: &UserInput,
        carried: Option<&str>,
    ) -> impl Future<Output = Result<()>> + use<> {
        let mut params = message(input);
        if let Some(carried) = carried {
            // Compaction repeats every user message in its displayed form, which must not be the whole history.
            params["displayPrompt"] = params["prompt"].take();
            params["prompt"] = [carried, &input.prompt].concat().into();
        }
        self.send_message(params)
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

    /// The outcome comes as an event.
    pub async fn compact(&self, instructions: Option<&str>, limit: Duration) -> Result<()> {
        let mut params = json!({ "sessionId": self.id, "trigger": "manual" });
        if let Some(instructions) = instructions {
            params["customInstructions"] = instructions.into();
        }
        self.runtime
            .call_within::<IgnoredAny, _>(limit, "session.history.compact", &params)
            .await
            .map(drop)
    }

    pub async fn detach(&self) -> Result<()> {
        self.runtime.forget(&self.id);
        self.call("session.detach", json!({})).await
    }
}

fn message(input: &UserInput) -> Value {
    let blob = |(at, Image { data, mime_type }): (usize, &Image)| {
        let name = format!("image-{}", at + 1);
        json!({ "type": "blob", "data": data, "mimeType": mime_type, "displayName": name })
    };
    let attachments: Vec<Value> = input.images.iter().enumerate().map(blob).collect();
    json!({ "prompt": input.prompt, "clientTurnId": input.marker(), "attachments": attachments })
}
