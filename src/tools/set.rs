//! The caller's tools as declarations that the runtime and providers accept.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};
use ts_rs::TS;

use super::schema;
use crate::{text::digest, tokens};

/// OpenAI's limit, the lowest among the providers.
const MAX_NAME_LENGTH: usize = 64;
pub(super) const MAX_DECLARATION_BYTES: usize = 1 << 20;

/// A tool as the caller describes it.
#[derive(Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ToolDescription {
    pub name: Option<String>,
    pub description: Option<String>,
    #[ts(type = "object", optional)]
    pub parameters: Option<Box<RawValue>>,
    pub execution_mode: Option<String>,
    /// What is known to be wrong with it, such as a missing `execute` or a schema that is not JSON.
    pub defect: Option<String>,
}

impl ToolDescription {
    fn texts(&self) -> [Option<&str>; 5] {
        [
            self.name.as_deref(),
            self.description.as_deref(),
            self.parameters.as_deref().map(RawValue::get),
            self.execution_mode.as_deref(),
            self.defect.as_deref(),
        ]
    }
}

#[derive(Debug, Serialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ToolDeclaration")]
pub struct Declaration {
    /// The tool's own name or, if the runtime or a provider would refuse that, a legal one.
    pub name: String,
    description: String,
    #[ts(type = "Record<string, unknown>")]
    pub parameters: Box<RawValue>,
    #[ts(type = "true")]
    overrides_built_in_tool: bool,
    /// Policy runs inside the caller's `execute`.
    #[ts(type = "true")]
    skip_permission: bool,
    /// The runtime would otherwise hide tools behind its own search.
    #[ts(type = r#""never""#)]
    defer: &'static str,
}

#[derive(Debug, Serialize, TS)]
pub struct Tool {
    /// Its place in the caller's list.
    pub index: usize,
    /// The caller's name, which the declaration may have had to change.
    pub name: String,
    pub sequential: bool,
    pub declaration: Declaration,
}

#[derive(Debug, PartialEq, Serialize, TS)]
pub struct DroppedTool {
    /// The tool's place in the list that was given.
    pub index: usize,
    pub name: String,
    pub reason: String,
}

#[derive(Debug, Default, Serialize, TS)]
pub struct ToolSet {
    pub tools: Vec<Tool>,
    pub dropped: Vec<DroppedTool>,
    #[serde(skip)]
    by_declared_name: HashMap<String, usize>,
    #[serde(skip)]
    described: Vec<ToolDescription>,
}

impl ToolSet {
    /// A bad tool is dropped, and never fails the rest.
    pub fn convert(described: Vec<ToolDescription>) -> Self {
        let mut set = Self::default();
        for (index, tool) in described.iter().enumerate() {
            let name = tool.name.clone().unwrap_or_default();
            if let Err(reason) = set.add(index, &name, tool) {
                set.dropped.push(DroppedTool {
                    index,
                    name,
                    reason,
                });
            }
        }
        Self { described, ..set }
    }

    /// Lets a session skip the conversion while its tools stay the same.
    pub fn is_conversion_of(&self, described: &[ToolDescription]) -> bool {
        let own = self.described.iter().map(ToolDescription::texts);
        own.eq(described.iter().map(ToolDescription::texts))
    }

    /// About what the declarations add to a request.
    pub fn tokens(&self) -> u64 {
        let texts = self.described.iter().flat_map(ToolDescription::texts);
        texts.flatten().map(tokens::estimate).sum()
    }

    fn add(&mut self, index: usize, name: &str, tool: &ToolDescription) -> Result<(), String> {
        if let Some(defect) = &tool.defect {
            return Err(defect.clone());
        }
        if name.trim().is_empty() {
            return Err("its name is blank".into());
        }
        let declared = legal_name(name);
        if self.by_declared_name.contains_key(&declared) {
            return Err("an earlier tool has its name".into());
        }
        let description = tool.description.clone().unwrap_or_default();
        let schema = tool.parameters.as_deref().map_or("{}", RawValue::get);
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
pub fn legal_name(name: &str) -> String {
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
