//! Whether any agent can get to a routed model: as its default or fallback, or by choosing it.

use std::collections::{BTreeSet, HashMap};

use super::node::Node;
use super::report::{Fault, Problem};
use super::routes::{Pin, Pins, WILDCARD, scopes};

/// The models that one agent is held to.
struct Restriction {
    list_path: String,
    /// In lower case: `provider/model`, a prefix that ends in `/*`, or a bare model id.
    refs: BTreeSet<String>,
}

pub fn check(root: &Node, pins: &Pins) -> Vec<Problem> {
    let defaults = root.at("agents.defaults");
    let restrictions: HashMap<_, _> = scopes(root)
        .into_iter()
        .map(|(agent_id, scope)| (agent_id, Restriction::read(root, &defaults, &scope)))
        .collect();
    let is_open =
        |restriction: &Option<Restriction>, pin| restriction.as_ref().is_none_or(|r| r.admits(pin));
    let mut problems = Vec::new();
    for pin in pins.to_copilot() {
        let Some(Some(own)) = restrictions.get(&pin.agent_id) else {
            continue;
        };
        let is_reachable = own.admits(pin)
            || pin.agent_id.is_none() && restrictions.values().any(|other| is_open(other, pin));
        if !is_reachable {
            let model = pin.model();
            problems.push(Problem::new(
                Fault::ModelNotAllowed,
                &own.list_path,
                format!(
                    "{model} is neither a default model nor in this list, so it cannot be selected."
                ),
                format!("Add \"{model}\" to {}.", own.list_path),
            ));
        }
    }
    problems
}

impl Restriction {
    fn read(root: &Node, defaults: &Node, scope: &Node) -> Option<Self> {
        let inherited = |path| match scope.at(path) {
            own if own.is_partial || !own.value.is_null() => own,
            _ => defaults.at(path),
        };
        let mut list = inherited("modelPolicy.allow");
        let mut refs: Vec<_> = list.items().iter().filter_map(Node::text).collect();
        // Until a config is migrated, the keys of its model map are the list.
        let is_migrated = root.at("meta.migrations.modelPolicyAllowlist").value == true
            || defaults.get("modelPolicy").value.is_object();
        if list.value.is_null() && !list.is_partial && !is_migrated {
            list = defaults.get("models");
            refs = list.entries().into_iter().map(|(key, _)| key).collect();
        }
        if refs.is_empty() || list.is_open_list() {
            return None;
        }
        let model = inherited("model");
        let fallbacks = model.get("fallbacks").items();
        let automatic = [&model, &model.get("primary")].map(Node::text);
        let automatic = automatic
            .into_iter()
            .chain(fallbacks.iter().map(Node::text));
        // A default can name an auth profile, as `model@profile`.
        refs.extend(
            automatic
                .flatten()
                .flat_map(|text| [text, text.rsplit_once('@').map_or(text, |parts| parts.0)]),
        );
        let aliases: HashMap<_, _> = [defaults, scope]
            .into_iter()
            .flat_map(|scope| scope.get("models").entries())
            .filter_map(|(key, entry)| {
                Some((
                    entry.get("alias").text()?.to_lowercase(),
                    key.to_lowercase(),
                ))
            })
            .collect();
        let refs = refs.into_iter().map(str::to_lowercase);
        Some(Self {
            list_path: list.path,
            refs: refs
                .map(|text| aliases.get(&text).cloned().unwrap_or(text))
                .collect(),
        })
    }

    fn admits(&self, pin: &Pin) -> bool {
        let model = pin.model().to_lowercase();
        if pin.model_id == WILDCARD {
            let prefix = model.trim_end_matches(WILDCARD);
            let next = self.refs.range(prefix.to_owned()..).next();
            return next.is_some_and(|text| text.starts_with(prefix));
        }
        let mut prefixes = model.match_indices('/').map(|(end, _)| &model[..=end]);
        self.refs.contains(&model)
            || self.refs.contains(&pin.model_id.to_lowercase())
            || prefixes.any(|prefix| self.refs.contains(&format!("{prefix}{WILDCARD}")))
    }
}
