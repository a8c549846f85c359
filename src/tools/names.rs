//! Which offered tool a model meant by a name that it misspelled.

use std::sync::{Arc, LazyLock};

use regex::Regex;

use super::ToolSet;

/// The other names under which OpenClaw knows its tools.
const ALIASES: [(&str, &str); 3] = [
    ("bash", "exec"),
    ("apply-patch", "apply_patch"),
    ("cron", "automations"),
];

/// Servers number their calls after these words, whatever the tool.
const GENERIC_IDS: [&str; 4] = ["call", "tool", "tool_call", "function"];

static NAMESPACE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("(?i-u)^(function|tool)s?[_-]?").expect("the pattern is valid"));

/// The names that a session's model may call.
#[derive(Clone, Default)]
pub struct OfferedNames {
    pub tools: Arc<ToolSet>,
    /// The runtime's own tool, which is in no `ToolSet`.
    pub ask_user: bool,
}

impl OfferedNames {
    pub fn is_empty(&self) -> bool {
        self.names().next().is_none()
    }

    /// The declared name. `None` if no tool fits, or several fit equally well.
    pub fn resolve(&self, written: &str) -> Option<&str> {
        let written = written.trim();
        // A chat template's markup, or a call's number, can follow the name.
        let name = written.split(['"', '\'', '<']).next()?.trim();
        let name = match name.rsplit_once(':') {
            Some((name, number)) if number.bytes().all(|byte| byte.is_ascii_digit()) => name,
            _ => name,
        };
        let tails = name
            .match_indices(['.', '/'])
            .map(|(at, _)| &name[at + 1..]);
        let dotted: Vec<&str> = tails.chain([name]).collect();
        let bare: Vec<&str> = dotted.iter().map(|name| without_namespace(name)).collect();
        let unnumbered = dotted.iter().chain(&bare).map(|name| without_number(name));
        let readings = [
            vec![written],
            dotted.clone(),
            bare.clone(),
            unnumbered.collect(),
        ];
        let fits = readings
            .iter()
            .map(|names| names.iter().flat_map(|name| self.fitting(name)).collect())
            .find(|fits: &Vec<&str>| !fits.is_empty())?;
        fits.iter().all(|fit| *fit == fits[0]).then_some(fits[0])
    }

    /// For a call with no name, whose id may be like `functions.read:0`.
    pub fn resolve_id(&self, id: &str) -> Option<&str> {
        let is_generic = GENERIC_IDS.contains(&without_number(id.trim()));
        self.resolve(id).filter(|_| !is_generic)
    }

    fn fitting(&self, name: &str) -> Vec<&str> {
        let alias = ALIASES
            .iter()
            .find(|(alias, _)| alias.eq_ignore_ascii_case(name));
        let tests: [&dyn Fn(&str) -> bool; 3] = [
            &|known| known == name,
            &|known| known.eq_ignore_ascii_case(name),
            &|known| alias.is_some_and(|(_, tool)| *tool == known),
        ];
        let passing = |test: &dyn Fn(&str) -> bool| -> Vec<&str> {
            let fits = self
                .names()
                .filter(|(own, declared)| test(own) || test(declared));
            fits.map(|(_, declared)| declared).collect()
        };
        let mut fits = tests.into_iter().map(passing);
        fits.find(|fits| !fits.is_empty()).unwrap_or_default()
    }

    /// Each tool's own name, which a prompt may use, and its declared one.
    fn names(&self) -> impl Iterator<Item = (&str, &str)> {
        let tools = self.tools.tools.iter();
        tools
            .map(|tool| (tool.name.as_str(), tool.declaration.name.as_str()))
            .chain(self.ask_user.then_some(("ask_user", "ask_user")))
    }
}

fn without_namespace(name: &str) -> &str {
    &name[NAMESPACE.find(name).map_or(0, |found| found.end())..]
}

fn without_number(name: &str) -> &str {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    stem.trim_end_matches(['.', '/', '_', '-', ':'])
}

#[cfg(test)]
impl OfferedNames {
    pub fn of(names: &[&str]) -> Self {
        let describe = |name: &&str| super::ToolDescription {
            name: Some((*name).into()),
            ..Default::default()
        };
        Self {
            tools: Arc::new(ToolSet::convert(names.iter().map(describe).collect())),
            ask_user: true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::legal_name;

    #[test]
    fn a_name_resolves_to_the_one_offered_tool_that_fits() {
        let offered = OfferedNames::of(&[
            "read",
            "read2",
            "exec",
            "Send",
            "send",
            "call",
            "tool_call",
            "fs.stat",
            "stat",
        ]);
        for (written, meant) in [
            (" READ\n", Some("read")),
            ("functions.read", Some("read")),
            ("functions.read2", Some("read2")),
            ("default_api/tools/Read", Some("read")),
            ("functions.read:0", Some("read")),
            ("functions_exec_3", Some("exec")),
            ("functionsexec3", Some("exec")),
            ("read<|channel|>commentary", Some("read")),
            ("read\" parameter=\"path", Some("read")),
            ("functions.tool_call", Some("tool_call")),
            ("functions.ask_user", Some("ask_user")),
            ("Bash", Some("exec")),
            ("Send", Some("Send")),
            ("fs.stat", Some(legal_name("fs.stat").as_str())),
            ("functions.fs.stat", None),
            ("SEND", None),
            ("cron", None),
            ("reader", None),
            ("exec:dry_run", None),
            ("read.write", None),
            ("", None),
        ] {
            assert_eq!(offered.resolve(written), meant, "{written}");
        }
        assert_eq!(offered.resolve_id("functions.read:0"), Some("read"));
        assert_eq!(offered.resolve_id("call_1"), None);
    }
}
