//! Reads an OpenClaw config as the host does, and judges its Copilot routes by the rules of a turn.
//!
//! It sees only the text. What comes from `${VARIABLE}`, a secret reference or an `$include` is taken to be right.

mod endpoints;
mod model_policy;
mod node;
mod parse;
mod plugins;
mod routes;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Serialize;
use serde_with::skip_serializing_none;

use self::node::Node;
use self::routes::Pins;
use crate::error::{Code, Error, Result};

pub const MAX_CONFIG_BYTES: usize = 16 << 20;
/// The id of both the plugin and its runtime.
const COPILOT: &str = "copilot";

#[derive(Debug, Serialize)]
pub struct Inspection {
    pub routes: Vec<Route>,
    pub problems: Vec<Problem>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Route {
    model: String,
    agent_id: Option<String>,
    mode: &'static str,
    path: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub struct Problem {
    code: Fault,
    path: String,
    message: String,
    fix: String,
    line: Option<usize>,
    column: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
enum Fault {
    #[serde(rename = "CONFIG_SYNTAX")]
    Syntax,
    #[serde(rename = "CONFIG_PLUGIN_NOT_ALLOWED")]
    PluginNotAllowed,
    #[serde(rename = "CONFIG_MODEL_NOT_ALLOWED")]
    ModelNotAllowed,
    #[serde(rename = "CONFIG_NATIVE_PROVIDER")]
    NativeProvider,
    #[serde(rename = "CONFIG_MODEL_UNSUPPORTED")]
    ModelUnsupported,
    #[serde(rename = "CONFIG_ENDPOINT_REFUSED")]
    EndpointRefused,
}

impl Problem {
    fn new(code: Fault, path: &str, message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self {
            code,
            path: path.to_owned(),
            message: message.into(),
            fix: fix.into(),
            line: None,
            column: None,
        }
    }
}

pub fn inspect(json5_text: &str) -> Result<Inspection> {
    if json5_text.len() > MAX_CONFIG_BYTES {
        return Err(Error::new(
            Code::LimitExceeded,
            format!(
                "The config is larger than {} MiB. Check that this is the text of openclaw.json.",
                MAX_CONFIG_BYTES >> 20
            ),
        ));
    }
    let config = match parse::parse(json5_text) {
        Ok(config) => config,
        Err(problem) => {
            return Ok(Inspection {
                routes: Vec::new(),
                problems: vec![*problem],
            });
        }
    };
    let root = Node::root(&config);
    let pins = Pins::read(&root);
    let routes: Vec<_> = pins.to_copilot().map(routes::Pin::route).collect();
    let mut problems = plugins::check(&root, !routes.is_empty());
    problems.extend(routes::check_ignored_pins(&root));
    problems.extend(pins.check_misspelt());
    problems.extend(endpoints::check(&root, &pins));
    problems.extend(model_policy::check(&root, &pins));
    // Routes that share a provider share its faults.
    let mut seen = HashSet::new();
    problems.retain(|problem| seen.insert(problem.clone()));
    Ok(Inspection { routes, problems })
}
