//! What the rules make of a request: its runtime, its session, and its budgets.

use std::{path::Path, sync::Arc, time::Duration};

use super::{budget::Budget, spending::Spending};
use crate::{
    api::{
        GivenCallbacks, InfiniteSessionConfig, ModelAccess, SessionRequest, SpendingCap,
        TurnOptions,
    },
    auth::{self, CallerProcess, Credentials, Identity},
    conversation::ChatFiles,
    error::{Code, Error, Result},
    pool::{RuntimeSpec, SessionSpec},
    provider::{self, CopilotProvider, RequestSettings},
    runtime::{
        Runtime,
        account::prompt_limit,
        effort::Effort,
        session::{Options, Settings},
    },
    tools::ToolSet,
    turn::Retries,
};

const DEFAULT_SYSTEM_MESSAGE: &str = "You are a helpful assistant.";
/// The subscription serves most models by chat completions, which takes no more.
const MAX_SUBSCRIPTION_TOOLS: usize = 128;

pub struct Plan {
    pub spec: SessionSpec,
    /// `None` for a one-off session.
    pub files: Option<ChatFiles>,
    pub has: GivenCallbacks,
    pub inactivity: Option<Duration>,
    auto_tiers: Vec<String>,
    compaction: InfiniteSessionConfig,
    request_settings: Arc<RequestSettings>,
    session_options: Options,
    turn_options: TurnOptions,
}

impl Plan {
    pub fn new(
        request: SessionRequest,
        turn_options: TurnOptions,
        process: CallerProcess,
        has: GivenCallbacks,
    ) -> Result<Self> {
        let spec = session_spec(
            request.access,
            request.working_directory.as_deref(),
            process,
        )?;
        let agent = spec.runtime.identity.agent();
        let request_settings = request
            .request_settings
            .filter(|_| spec.endpoint.is_some())
            .unwrap_or_default();
        request_settings.check()?;
        let limits_output = spec.model.max_tokens.is_some() || request_settings.limits_output();
        Ok(Self {
            files: request
                .session_id
                .map(|id| ChatFiles::new(agent, &id))
                .transpose()?,
            auto_tiers: request.auto_tiers.unwrap_or_default(),
            compaction: request.infinite_session_config.unwrap_or_default(),
            session_options: Options {
                telemetry: request.enable_session_telemetry == Some(true),
                hooks: has.hooks,
                caps_output: spec.endpoint.is_some() && limits_output,
            },
            request_settings: request_settings.into(),
            inactivity: request.inactivity_timeout_ms.map(|limit| limit.0),
            spec,
            has,
            turn_options,
        })
    }

    pub fn settings(&self, tools: Arc<ToolSet>) -> Result<Settings> {
        let SessionSpec {
            model, endpoint, ..
        } = &self.spec;
        let ask_user = self.has.question && tools.find("ask_user").is_none();
        let count = tools.tools.len() + usize::from(ask_user);
        let limit = endpoint
            .as_ref()
            .map_or(MAX_SUBSCRIPTION_TOOLS, |endpoint| endpoint.max_tools());
        if count > limit {
            let message = format!(
                "{} takes at most {limit} tools, and this turn has {count}. Turn on tool search, or \
                 allow fewer tools.",
                model.id
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        let options = &self.turn_options;
        let effort = options
            .reasoning_effort
            .or_else(|| Effort::of_think_level(options.think_level.as_deref()?));
        Ok(Settings {
            options: self.session_options,
            system_message: options
                .system_message
                .clone()
                .unwrap_or_else(|| DEFAULT_SYSTEM_MESSAGE.into()),
            effort: effort
                .filter(|_| model.reasoning != Some(false) && !self.request_settings.is_complete()),
            auto_tiers: self.auto_tiers.clone(),
            request: self.request_settings.clone(),
            reasons: model.reasoning == Some(true),
            context_window: model.context_window,
            tools,
            ask_user,
        })
    }

    pub fn retries(&self) -> Retries {
        Retries {
            is_subscription: self.is_subscription(),
            by_caller: self.turn_options.caller_retries == Some(true),
        }
    }

    pub fn spending(&self, cap: SpendingCap) -> Option<Spending> {
        let home = &self.spec.runtime.identity.agent().home;
        let earlier = self
            .turn_options
            .earlier_credits
            .map_or(0.0, |credits| credits.0);
        self.is_subscription()
            .then(|| Spending::new(cap, home, earlier))
    }

    pub fn is_subscription(&self) -> bool {
        self.spec.endpoint.is_none()
    }

    /// `chosen_model` is the one that `auto` last picked.
    pub async fn budget(&self, runtime: &Runtime, chosen_model: Option<&str>) -> Budget {
        let SessionSpec {
            model,
            runtime: spec,
            ..
        } = &self.spec;
        let mut listed = None;
        if self.is_subscription() {
            let model_id = chosen_model
                .filter(|_| model.id == "auto")
                .unwrap_or(&model.id);
            listed = prompt_limit(runtime, &spec.identity, model_id).await;
        }
        Budget::new(
            model,
            listed,
            self.compaction,
            self.turn_options.max_tool_result_chars,
        )
    }

    /// For a request of our own, with no tools or hooks.
    pub fn bare_settings(&self, system_message: &str) -> Settings {
        Settings {
            options: Options {
                hooks: false,
                caps_output: false,
                ..self.session_options
            },
            system_message: system_message.into(),
            tools: Arc::default(),
            ask_user: false,
            effort: None,
            auto_tiers: self.auto_tiers.clone(),
            request: self.request_settings.for_summary().into(),
            reasons: false,
            context_window: self.spec.model.context_window,
        }
    }
}

pub fn session_spec(
    access: ModelAccess,
    working_directory: Option<&Path>,
    process: CallerProcess,
) -> Result<SessionSpec> {
    let ModelAccess {
        credentials,
        model,
        incognito,
    } = access;
    let (identity, endpoint) =
        match provider::resolve(&model, credentials.resolved_api_key.as_ref(), false)? {
            CopilotProvider::Byok(endpoint) => (
                Identity::Byok(auth::locate(&credentials.location, &process)?),
                Some(endpoint),
            ),
            CopilotProvider::Subscription => (github_identity(&credentials, &process)?, None),
        };
    let working_directory = match working_directory {
        Some(path) => Path::new(&process.cwd).join(path),
        None => identity.agent().home.clone(),
    };
    Ok(SessionSpec {
        runtime: RuntimeSpec {
            identity,
            incognito: incognito == Some(true),
            process,
        },
        model,
        endpoint,
        working_directory,
    })
}

pub fn github_identity(credentials: &Credentials, process: &CallerProcess) -> Result<Identity> {
    let auth = auth::resolve(credentials, process)?;
    auth.check_token_kind()?;
    Ok(Identity::GitHub(auth))
}
