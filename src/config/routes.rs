//! The places that pin a model to a runtime, and which of them wins.

use std::collections::HashMap;

use super::node::{Node, is_deferred};
use super::report::{ConfigRoute, Fault, Problem};
use crate::provider::{SUBSCRIPTION_PROVIDER, is_subscription};

/// The id of both the plugin and its runtime.
pub const COPILOT: &str = "copilot";
pub const WILDCARD: &str = "*";

/// One `agentRuntime` setting.
pub struct Pin<'a> {
    /// In lower case, as the host compares it.
    pub provider: String,
    pub model_id: &'a str,
    pub agent_id: Option<&'a str>,
    pub runtime: Node<'a>,
}

/// Without those that another overrides.
#[derive(Default)]
pub struct Pins<'a> {
    all: Vec<Pin<'a>>,
    index: HashMap<(String, Option<&'a str>), usize>,
}

impl Pin<'_> {
    pub fn model(&self) -> String {
        format!("{}/{}", self.provider, self.model_id)
    }

    pub fn route(&self) -> ConfigRoute {
        ConfigRoute {
            model: self.model(),
            agent_id: self.agent_id.map(str::to_lowercase),
            mode: if is_subscription(&self.provider) {
                SUBSCRIPTION_PROVIDER
            } else {
                "byok"
            },
            path: self.runtime.path.clone(),
        }
    }

    fn is_copilot(&self) -> bool {
        self.runtime.get("id").is(COPILOT)
    }
}

impl<'a> Pins<'a> {
    /// Reads in the host's order: a model map comes before the provider's own entry.
    pub fn read(root: &Node<'a>) -> Self {
        let mut pins = Self::default();
        let providers = root.at("models.providers").entries();
        let mut listed_by = HashMap::<_, Vec<_>>::new();
        for (provider, entry) in &providers {
            for (model_id, _) in listed_models(entry) {
                listed_by.entry(model_id).or_default().push(*provider);
            }
        }
        for (agent_id, scope) in scopes(root) {
            let entries = scope.get("models").entries();
            for (key, entry) in &entries {
                if let Some((provider, model_id)) = key.split_once('/') {
                    pins.add(provider, model_id.trim(), agent_id, entry);
                }
            }
            // A bare id serves any provider. If none lists it, only the subscription could have it.
            for (key, entry) in entries.iter().filter(|(key, _)| !key.contains('/')) {
                for provider in listed_by.get(key).unwrap_or(&vec![SUBSCRIPTION_PROVIDER]) {
                    pins.add(provider, key, agent_id, entry);
                }
            }
        }
        for (provider, entry) in &providers {
            for (model_id, model) in listed_models(entry) {
                pins.add(provider, model_id, None, &model);
            }
            pins.add(provider, WILDCARD, None, entry);
        }
        pins
    }

    pub fn to_copilot(&self) -> impl Iterator<Item = &Pin<'a>> {
        self.all.iter().filter(|pin| pin.is_copilot())
    }

    /// A runtime id that is meant for us and is not ours would otherwise show only as a missing route.
    pub fn check_misspelt(&self) -> impl Iterator<Item = Problem> {
        let others = self.all.iter().filter(|pin| !pin.is_copilot());
        others.filter_map(|pin| {
            let id = pin.runtime.get("id");
            let mut letters = id.text().filter(|_| !is_deferred(id.value))?.to_lowercase();
            letters.retain(char::is_alphanumeric);
            matches!(letters.strip_suffix(COPILOT)?, "" | "github" | "openclaw").then(|| {
                Problem::new(
                    Fault::ModelUnsupported,
                    &id.path,
                    format!("{} is not the id of the Copilot runtime.", id.value),
                    "Write \"copilot\".",
                )
            })
        })
    }

    /// Whether a pin for this very model takes it out of a wildcard.
    pub fn is_excepted(&self, wildcard: &Pin<'a>, model_id: &str) -> bool {
        let model = format!("{}/{model_id}", wildcard.provider);
        let find = |agent_id| self.index.get(&(model.clone(), agent_id));
        let exact = find(wildcard.agent_id).or_else(|| find(None));
        exact.is_some_and(|&index| !self.all[index].is_copilot())
    }

    fn add(
        &mut self,
        provider: &str,
        model_id: &'a str,
        agent_id: Option<&'a str>,
        entry: &Node<'a>,
    ) {
        let pin = Pin {
            provider: provider.trim().to_lowercase(),
            model_id,
            agent_id,
            runtime: entry.get("agentRuntime"),
        };
        if pin.runtime.get("id").text().is_some() {
            self.index
                .entry((pin.model(), agent_id))
                .or_insert_with(|| {
                    self.all.push(pin);
                    self.all.len() - 1
                });
        }
    }
}

/// The defaults, then each agent. `agents.list` is the older form of `agents.entries`.
pub fn scopes<'a>(root: &Node<'a>) -> Vec<(Option<&'a str>, Node<'a>)> {
    let entries = root.at("agents.entries");
    let agents = if entries.value.is_null() {
        let list = root.at("agents.list").items().into_iter();
        list.filter_map(|agent| Some((agent.get("id").text()?, agent)))
            .collect()
    } else {
        entries.entries()
    };
    let mut scopes = vec![(None, root.at("agents.defaults"))];
    scopes.extend(agents.into_iter().map(|(id, agent)| (Some(id), agent)));
    scopes
}

pub fn listed_models<'a>(
    provider: &Node<'a>,
) -> impl Iterator<Item = (&'a str, Node<'a>)> + use<'a> {
    let models = provider.get("models").items().into_iter();
    models.filter_map(|model| Some((model.get("id").text()?, model)))
}

pub fn check_ignored_pins(root: &Node) -> impl Iterator<Item = Problem> {
    let whole_agent = scopes(root)
        .into_iter()
        .map(|(_, scope)| scope.get("agentRuntime"));
    whole_agent.filter(|runtime| runtime.get("id").is(COPILOT)).map(|runtime| {
        Problem::new(
            Fault::ModelUnsupported,
            &runtime.path,
            "OpenClaw ignores agentRuntime on a whole agent, so this sends no model to Copilot.",
            "Move it to a model, such as models[\"github-copilot/auto\"] beside it, or to a provider.",
        )
    })
}
