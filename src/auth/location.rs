use std::collections::BTreeMap;
use std::fmt;
use std::path::{Component, Path, PathBuf};

use serde::Deserialize;
use ts_rs::TS;

use crate::error::{Code, Error, Result};
use crate::text::present;

const DEFAULT_AGENT_ID: &str = "copilot";
const MAX_AGENT_ID_LENGTH: usize = 64;

pub type Environment = BTreeMap<String, String>;

/// What JavaScript sees of the process. A worker thread has its own environment, so Rust never reads one.
#[derive(Clone, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct CallerProcess {
    #[ts(type = "Readonly<Record<string, string | undefined>>")]
    pub env: Environment,
    pub home_dir: String,
    pub cwd: String,
}

impl CallerProcess {
    /// `~/.openclaw`, where `OPENCLAW_HOME` stands in for the user's home.
    pub fn openclaw_dir(&self) -> PathBuf {
        // A launcher script can stringify an unset value, and the host ignores the result.
        let root = present(self.env.get("OPENCLAW_HOME"))
            .filter(|root| !matches!(*root, "undefined" | "null"));
        self.absolute(root.unwrap_or("~")).join(".openclaw")
    }

    /// One spelling per folder, because homes are pool keys.
    fn absolute(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        let expanded = match path.strip_prefix("~") {
            Ok(rest) => Path::new(&self.home_dir).join(rest),
            Err(_) => path.to_owned(),
        };
        let mut absolute = PathBuf::new();
        for component in Path::new(&self.cwd).join(expanded).components() {
            if component == Component::ParentDir {
                absolute.pop();
            } else {
                absolute.push(component);
            }
        }
        absolute
    }
}

/// Leaves out the environment, which holds tokens.
impl fmt::Debug for CallerProcess {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("CallerProcess")
            .field("home_dir", &self.home_dir)
            .field("cwd", &self.cwd)
            .finish_non_exhaustive()
    }
}

/// Whose files these are. Two agents never share a home unless `copilotHome` says so.
#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct AgentLocation {
    /// 1 to 64 of `a-z0-9_-`, starting with a letter or digit, in any case. Default `copilot`.
    pub agent_id: Option<String>,
    pub agent_dir: Option<String>,
    /// Default `<agentDir>/copilot`, else `~/.openclaw/agents/<agentId>/copilot`.
    pub copilot_home: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Agent {
    pub id: String,
    /// The absolute `copilotHome`.
    pub home: PathBuf,
}

pub fn locate(location: &AgentLocation, process: &CallerProcess) -> Result<Agent> {
    let id = agent_id(present(location.agent_id.as_ref()).unwrap_or(DEFAULT_AGENT_ID))?;
    let home = if let Some(home) = present(location.copilot_home.as_ref()) {
        process.absolute(home)
    } else if let Some(dir) = present(location.agent_dir.as_ref()) {
        process.absolute(dir).join("copilot")
    } else {
        let agents = process.openclaw_dir().join("agents");
        agents.join(&id).join("copilot")
    };
    Ok(Agent { id, home })
}

/// Repairing an id could give two agents one home, so a bad one is an error.
fn agent_id(given: &str) -> Result<String> {
    let is_valid = given.len() <= MAX_AGENT_ID_LENGTH
        && given.starts_with(|first: char| first.is_ascii_alphanumeric())
        && given
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '_' | '-'));
    if is_valid {
        return Ok(given.to_ascii_lowercase());
    }
    Err(Error::new(
        Code::InvalidInput,
        format!(
            "The agentId {given:?} is not valid. Use 1 to {MAX_AGENT_ID_LENGTH} of a-z, 0-9, \"_\" and \"-\", \
             starting with a letter or digit."
        ),
    ))
}
