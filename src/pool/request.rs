//! What a caller asks for, and the plan that the rules make of it.

use std::{path::PathBuf, sync::Arc};

use serde::Deserialize;

use super::{bindings::Address, runtimes::RuntimeKey};
use crate::{
    auth::{self, AgentLocation, Credentials, Machine},
    error::{Code, Error, Result},
    json::{parse_input, to_json},
    provider::{self, Endpoint, Model, Provider},
    runtime::{
        Identity,
        event::is_about_auth,
        session::{Effort, InfiniteSessions, Options, Settings, UserInput},
    },
    text::digest,
    tools::ToolSet,
};

const DEFAULT_SYSTEM_MESSAGE: &str = "You are a helpful assistant.";
const DEFAULT_PROMPT_TOKENS: u64 = 128_000;
/// Low for English and about right for Chinese, so that a budget errs on the safe side.
const BYTES_PER_TOKEN: usize = 3;
/// The subscription serves most models by chat completions, which takes no more.
const MAX_SUBSCRIPTION_TOOLS: usize = 128;
const MAX_PROMPT_BYTES: usize = 16 << 20;
/// In base64, over all the images of one message.
const MAX_IMAGE_BYTES: usize = 48 << 20;

/// Everything but the prompt and the tools, which are large and so cross by themselves.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Request {
    #[serde(skip)]
    credentials: Credentials,
    model: Option<Model>,
    /// A subscription model, named by a string.
    model_name: Option<String>,
    pub machine: Machine,
    #[serde(default)]
    pub incognito: bool,
    session_id: Option<String>,
    working_directory: Option<PathBuf>,
    #[serde(default)]
    infinite_session_config: InfiniteSessions,
    #[serde(default)]
    enable_session_telemetry: bool,
    system_message: Option<Arc<str>>,
    reasoning_effort: Option<Effort>,
    think_level: Option<String>,
    pub instructions: Option<String>,
    #[serde(default)]
    pub has: Callbacks,
}

/// Which callbacks the caller gave.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub struct Callbacks {
    pub transcript: bool,
    pub events: bool,
    question: bool,
    hooks: bool,
}

pub struct Plan {
    pub request: Request,
    pub model: Model,
    pub identity: Identity,
    pub endpoint: Option<Arc<Endpoint>>,
    pub working_directory: PathBuf,
    /// `None` for a one-off session.
    pub address: Option<Address>,
    /// A runtime session serves only plans of one lineage; any other change is made in place.
    pub lineage: String,
}

impl Plan {
    pub fn parse(json: &str) -> Result<Self> {
        // Parsed apart, because serde loses the path of an error inside a flattened field.
        let mut request = Request {
            credentials: parse_input(json)?,
            ..parse_input(json)?
        };
        let model = match (request.model.take(), &request.model_name) {
            (Some(model), _) => model,
            (None, Some(name)) => Model::subscription(name),
            (None, None) => {
                return Err(Error::new(
                    Code::InvalidInput,
                    "`model` is missing. Name one, such as \"auto\".",
                ));
            }
        };
        let (credentials, machine) = (&request.credentials, &request.machine);
        let (identity, endpoint) =
            match provider::resolve(&model, credentials.resolved_api_key.as_ref(), false)? {
                Provider::Byok(endpoint) => (
                    Identity::Byok(auth::locate(&credentials.location, machine)?),
                    Some(endpoint),
                ),
                Provider::Subscription => (github_identity(credentials, machine)?, None),
            };
        let agent = identity.agent();
        let working_directory = request
            .working_directory
            .as_ref()
            .map_or(agent.home.clone(), |path| {
                PathBuf::from(&machine.cwd).join(path)
            });
        let address = request
            .session_id
            .as_ref()
            .map(|id| Address::new(agent, id))
            .transpose()?;
        let key = RuntimeKey::new(&identity, request.incognito);
        let lineage = to_json(&(
            (
                key.auth_mode,
                key.profile_id,
                key.credential_version,
                key.github_domain,
                key.incognito,
            ),
            (
                &model.id,
                model.vision != Some(false),
                endpoint.as_ref().map(|endpoint| endpoint.version()),
            ),
            working_directory.to_string_lossy(),
        ));
        Ok(Self {
            lineage: digest(&lineage, 32),
            request,
            model,
            identity,
            endpoint,
            working_directory,
            address,
        })
    }

    pub fn settings(&self, tools: Arc<ToolSet>) -> Result<Settings> {
        let request = &self.request;
        let ask_user = request.has.question && tools.find("ask_user").is_none();
        let count = tools.tools.len() + usize::from(ask_user);
        let limit = self
            .endpoint
            .as_ref()
            .map_or(MAX_SUBSCRIPTION_TOOLS, |endpoint| endpoint.max_tools());
        if count > limit {
            let message = format!(
                "{} takes at most {limit} tools, and this turn has {count}. Turn on tool search, or allow fewer tools.",
                self.model.id
            );
            return Err(Error::new(Code::LimitExceeded, message));
        }
        Ok(Settings {
            options: Options {
                infinite_sessions: request.infinite_session_config,
                telemetry: request.enable_session_telemetry,
                hooks: request.has.hooks,
            },
            system_message: request
                .system_message
                .clone()
                .unwrap_or_else(|| DEFAULT_SYSTEM_MESSAGE.into()),
            effort: request
                .reasoning_effort
                .or_else(|| effort_for(request.think_level.as_deref()?))
                .filter(|_| self.model.reasoning != Some(false)),
            tools,
            ask_user,
        })
    }

    fn context_bytes(&self) -> usize {
        let tokens = self
            .model
            .prompt_tokens()
            .unwrap_or(DEFAULT_PROMPT_TOKENS)
            .min(1 << 24);
        tokens as usize * BYTES_PER_TOKEN
    }

    /// More could not be sent, and would have the runtime compact the result away before the model saw it.
    pub fn max_tool_text_bytes(&self) -> usize {
        self.context_bytes() / 2
    }

    /// Stays under the share at which the runtime compacts, which would cost a model call.
    pub fn history_budget(&self, settings: &Settings, prompt: &str) -> usize {
        let taken = settings.system_message.len() + settings.tools.source.len() + prompt.len();
        (self.context_bytes() / 4 * 3)
            .saturating_sub(taken)
            .max(self.context_bytes() / 10)
    }
}

pub fn github_identity(credentials: &Credentials, machine: &Machine) -> Result<Identity> {
    let auth = auth::resolve(credentials, machine)?;
    auth.check_token_kind()?;
    Ok(Identity::GitHub(auth))
}

/// Puts a failure in the caller's terms: the runtime knows nothing of where a token came from.
pub fn explain(identity: &Identity, error: Error) -> Error {
    // The runtime's calls fail with one generic code, so only the text tells.
    let refused_call = error.code == Code::RuntimeFailed && is_about_auth(&error.message);
    match identity.auth() {
        Some(auth) if error.code == Code::AuthRejected || refused_call => Error {
            status: error.status.or(Some(401)),
            ..auth.rejected(&error.message)
        },
        _ => error,
    }
}

fn effort_for(think_level: &str) -> Option<Effort> {
    match think_level.trim().to_lowercase().as_str() {
        "minimal" | "low" => Some(Effort::Low),
        "medium" | "adaptive" => Some(Effort::Medium),
        "high" => Some(Effort::High),
        "xhigh" | "max" | "ultra" => Some(Effort::Xhigh),
        _ => None,
    }
}

pub fn parse_user_input(json: &str) -> Result<UserInput> {
    let input: UserInput = parse_input(json)?;
    let image_bytes: usize = input.images.iter().map(|image| image.data.len()).sum();
    for (what, size, limit) in [
        ("text", input.prompt.len(), MAX_PROMPT_BYTES),
        ("images", image_bytes, MAX_IMAGE_BYTES),
    ] {
        if size > limit {
            return Err(Error::new(
                Code::LimitExceeded,
                format!(
                    "The message has {size} bytes of {what}, and the limit is {limit}. Send less at once."
                ),
            ));
        }
    }
    Ok(input)
}

pub fn parse_address(json: &str) -> Result<Address> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Named {
        session_id: String,
        machine: Machine,
    }
    let named: Named = parse_input(json)?;
    Address::new(
        &auth::locate(&parse_input::<AgentLocation>(json)?, &named.machine)?,
        &named.session_id,
    )
}
