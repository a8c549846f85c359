//! The pure decisions. The asynchronous ones run on Node's worker threads.

use std::panic::{AssertUnwindSafe, catch_unwind};

use napi::{Env, JsValue, Result, Task};
use napi_derive::napi;
use serde::Serialize;

use super::json::{Answer, Json, encode_failure, encode_outcome, thrown};
use crate::{
    api::{CopilotAuth, CopilotProviderInput, FromCaller},
    auth::{self, Credentials},
    config::{self, Inspection},
    error::{self, Error},
    provider::{self, CopilotProvider, RouteQuery},
    run::DEFAULT_RESULT_LIMIT,
    tools::{SdkToolResult, ToolDescription, ToolReturn, ToolSet},
};

#[napi(catch_unwind)]
pub fn resolve_copilot_auth(
    env: &Env,
    input: Json<FromCaller<Credentials>>,
) -> Result<Answer<'_, CopilotAuth>> {
    on_worker(env, || {
        let call = input.parse()?;
        auth::resolve(&call.request, &call.process).map(CopilotAuth::from)
    })
}

#[napi(catch_unwind)]
pub fn resolve_copilot_provider(
    env: &Env,
    input: Json<CopilotProviderInput>,
) -> Result<Answer<'_, CopilotProvider>> {
    on_worker(env, || {
        let input = input.parse()?;
        let allow_private_network = input.allow_private_network == Some(true);
        provider::resolve(
            &input.model,
            input.resolved_api_key.as_ref(),
            allow_private_network,
        )
    })
}

#[napi(catch_unwind)]
pub fn inspect_config(env: &Env, json5_text: Json<String>) -> Result<Answer<'_, Inspection>> {
    on_worker(env, || config::inspect(&json5_text.parse()?))
}

#[napi(catch_unwind)]
pub fn convert_open_claw_tools_to_sdk_tools(
    env: &Env,
    tools: Json<Vec<ToolDescription>>,
) -> Result<Answer<'_, ToolSet>> {
    on_worker(env, || tools.parse_each().map(ToolSet::convert))
}

#[napi(catch_unwind)]
pub fn convert_tool_result(
    env: &Env,
    returned: Json<ToolReturn>,
) -> Result<Answer<'_, SdkToolResult>> {
    on_worker(env, || {
        Ok(SdkToolResult::new(returned.parse()?, DEFAULT_RESULT_LIMIT))
    })
}

#[napi(catch_unwind)]
pub fn find_route_refusal(query: Json<RouteQuery>) -> Result<Option<String>, String> {
    Ok(provider::find_route_refusal(
        &query.parse().map_err(thrown)?,
    ))
}

fn on_worker<T: Serialize>(
    env: &Env,
    decide: impl FnOnce() -> error::Result<T> + Send + 'static,
) -> Result<Answer<'_, T>> {
    let decision = Decision(Some(Box::new(|| encode_outcome(decide()))));
    let promise = env.spawn(decision)?.promise_object();
    Ok(Answer::new(promise.coerce_to_object()?))
}

struct Decision(Option<Box<dyn FnOnce() -> String + Send>>);

impl Task for Decision {
    type Output = String;
    type JsValue = String;

    fn compute(&mut self) -> Result<String> {
        let answer = self
            .0
            .take()
            .and_then(|decide| catch_unwind(AssertUnwindSafe(decide)).ok());
        Ok(answer.unwrap_or_else(|| encode_failure(Error::bug())))
    }

    fn resolve(&mut self, _: Env, answer: String) -> Result<String> {
        Ok(answer)
    }
}
