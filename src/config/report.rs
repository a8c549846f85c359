//! What an inspection finds.

use serde::Serialize;
use serde_with::skip_serializing_none;
use ts_rs::TS;

#[derive(Debug, Serialize, TS)]
pub struct Inspection {
    pub routes: Vec<ConfigRoute>,
    pub problems: Vec<Problem>,
}

#[skip_serializing_none]
#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ConfigRoute {
    /// `provider/model`, or `provider/*`.
    pub(super) model: String,
    /// Absent for a route that serves every agent.
    pub(super) agent_id: Option<String>,
    #[ts(type = r#""github-copilot" | "byok""#)]
    pub(super) mode: &'static str,
    /// Where the config opts in.
    pub(super) path: String,
}

#[skip_serializing_none]
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[ts(rename = "ConfigProblem", optional_fields)]
pub struct Problem {
    pub(super) code: Fault,
    /// Such as `models.providers.local.baseUrl`. Empty for a syntax error.
    pub(super) path: String,
    pub(super) message: String,
    pub(super) fix: String,
    /// From 1, for a syntax error.
    pub(super) line: Option<usize>,
    pub(super) column: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, TS)]
#[ts(rename = "ConfigFault")]
pub enum Fault {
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
    pub(super) fn new(
        code: Fault,
        path: &str,
        message: impl Into<String>,
        fix: impl Into<String>,
    ) -> Self {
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
