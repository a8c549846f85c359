//! The pure decisions, run on Node's worker threads.

use std::panic::catch_unwind;

use napi::{Env, Task, bindgen_prelude::AsyncTask};
use napi_derive::napi;
use secrecy::SecretString;
use serde::Deserialize;

use crate::{
    auth, config,
    error::{Error, Result},
    json::{machine_of, parse_input, to_json},
    provider::{self, Model, Provider},
    tools::{ToolOutput, ToolSet},
};

/// A tool's text for a session whose model we do not know: half of a 128,000-token context.
const MAX_TOOL_TEXT_BYTES: usize = 192_000;

#[napi(string_enum = "camelCase")]
#[derive(Clone, Copy)]
pub enum Rule {
    ResolveAuth,
    ResolveProvider,
    InspectConfig,
    ConvertTools,
    ConvertToolResult,
}

impl Rule {
    fn apply(self, input: String) -> String {
        match self {
            Self::ResolveAuth => to_json(&resolve_auth(&input)),
            Self::ResolveProvider => to_json(&resolve_provider(&input)),
            Self::InspectConfig => {
                to_json(&parse_input::<String>(&input).and_then(|text| config::inspect(&text)))
            }
            Self::ConvertTools => to_json(&ToolSet::convert(input)),
            Self::ConvertToolResult => to_json(
                &parse_input(&input).map(|returned| ToolOutput::new(returned, MAX_TOOL_TEXT_BYTES)),
            ),
        }
    }
}

fn resolve_auth(input: &str) -> Result<auth::Auth> {
    auth::resolve(&parse_input(input)?, &machine_of(input)?)
}

fn resolve_provider(input: &str) -> Result<Provider> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Input {
        model: Model,
        resolved_api_key: Option<SecretString>,
        allow_private_network: Option<bool>,
    }
    let input: Input = parse_input(input)?;
    provider::resolve(
        &input.model,
        input.resolved_api_key.as_ref(),
        input.allow_private_network == Some(true),
    )
}

pub struct Decision(Rule, String);

impl Task for Decision {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> napi::Result<String> {
        let (rule, input) = (self.0, std::mem::take(&mut self.1));
        Ok(catch_unwind(|| rule.apply(input))
            .unwrap_or_else(|_| to_json(&Err::<(), _>(Error::bug()))))
    }

    fn resolve(&mut self, _: Env, answer: String) -> napi::Result<String> {
        Ok(answer)
    }
}

#[napi(ts_return_type = "Promise<string>")]
pub fn decide(rule: Rule, input: String) -> AsyncTask<Decision> {
    AsyncTask::new(Decision(rule, input))
}

#[napi(catch_unwind)]
pub fn find_route_refusal(query: String) -> String {
    to_json(&parse_input(&query).map(|query| provider::find_route_refusal(&query)))
}
