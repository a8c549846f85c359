//! OpenClaw tools as the runtime wants them: declarations, results and the order of calls.

mod result;
mod schedule;
mod schema;

use std::collections::HashMap;

pub use result::{Image, ToolOutput, ToolReturn};
pub use schedule::Schedule;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use crate::{error::Result, json::parse_input, text::digest};

/// OpenAI's limit, the lowest among the providers.
const MAX_NAME_LENGTH: usize = 64;
const MAX_DECLARATION_BYTES: usize = 1 << 20;

/// A tool as the caller describes it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description<'a> {
    name: Option<String>,
    description: Option<String>,
    #[serde(borrow)]
    parameters: Option<&'a RawValue>,
    execution_mode: Option<String>,
    /// What JavaScript found wrong: a missing `execute`, or a schema that is not JSON.
    defect: Option<String>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Declaration {
    pub name: String,
    description: String,
    parameters: Box<RawValue>,
    overrides_built_in_tool: bool,
    /// Policy runs inside the caller's `execute`.
    skip_permission: bool,
    /// The runtime would otherwise hide tools behind its own search.
    defer: &'static str,
}

#[derive(Debug, Serialize)]
pub struct Tool {
    /// Its place in the caller's list.
    pub index: usize,
    /// The caller's name, which the declaration may have had to change.
    pub name: String,
    pub sequential: bool,
    pub declaration: Declaration,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct DroppedTool {
    pub index: usize,
    pub name: String,
    pub reason: String,
}

#[derive(Debug, Default, Serialize)]
pub struct ToolSet {
    pub tools: Vec<Tool>,
    pub dropped: Vec<DroppedTool>,
    #[serde(skip)]
    by_declared_name: HashMap<String, usize>,
    /// Lets a session skip the conversion while its tools stay the same.
    #[serde(skip)]
    pub source: String,
}

impl ToolSet {
    /// Converts a JSON list of descriptions. A bad tool is dropped, and never fails the rest.
    pub fn convert(source: String) -> Result<Self> {
        let mut set = Self::default();
        for (index, json) in parse_input::<Vec<&RawValue>>(&source)?
            .into_iter()
            .enumerate()
        {
            let described = parse_input::<Description>(json.get()).map_err(|error| error.message);
            let name = described
                .as_ref()
                .ok()
                .and_then(|tool| tool.name.clone())
                .unwrap_or_default();
            if let Err(reason) = described.and_then(|tool| set.add(index, &name, tool)) {
                set.dropped.push(DroppedTool {
                    index,
                    name,
                    reason,
                });
            }
        }
        Ok(Self { source, ..set })
    }

    fn add(
        &mut self,
        index: usize,
        name: &str,
        tool: Description,
    ) -> std::result::Result<(), String> {
        if name.trim().is_empty() {
            return Err("its name is blank".into());
        }
        if let Some(defect) = tool.defect {
            return Err(defect);
        }
        let declared = legal_name(name);
        if self.by_declared_name.contains_key(&declared) {
            return Err("an earlier tool has its name".into());
        }
        let description = tool.description.unwrap_or_default();
        let schema = tool.parameters.map_or("{}", RawValue::get);
        if description.len() + schema.len() > MAX_DECLARATION_BYTES {
            return Err(format!(
                "its description and schema pass {MAX_DECLARATION_BYTES} bytes"
            ));
        }
        let schema: Value = serde_json::from_str(schema).map_err(|_| schema::too_deep())?;
        let parameters = serde_json::value::to_raw_value(&schema::repair(schema)?)
            .map_err(|error| error.to_string())?;
        self.by_declared_name
            .insert(declared.clone(), self.tools.len());
        self.tools.push(Tool {
            index,
            name: name.into(),
            sequential: tool.execution_mode.as_deref() == Some("sequential"),
            declaration: Declaration {
                name: declared,
                description,
                parameters,
                overrides_built_in_tool: true,
                skip_permission: true,
                defer: "never",
            },
        });
        Ok(())
    }

    pub fn find(&self, declared_name: &str) -> Option<&Tool> {
        self.by_declared_name
            .get(declared_name)
            .map(|&at| &self.tools[at])
    }

    pub fn declarations(&self) -> Vec<&Declaration> {
        self.tools.iter().map(|tool| &tool.declaration).collect()
    }
}

/// Depends on the name alone, so that it stays the same when other tools come and go.
fn legal_name(name: &str) -> String {
    let is_legal = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if name.len() <= MAX_NAME_LENGTH && name.chars().all(is_legal) {
        return name.into();
    }
    let suffix = digest(name, 8);
    let stem: String = name
        .chars()
        .map(|c| if is_legal(c) { c } else { '_' })
        .take(MAX_NAME_LENGTH - suffix.len() - 1)
        .collect();
    format!("{stem}_{suffix}")
}

#[cfg(test)]
mod tests;
