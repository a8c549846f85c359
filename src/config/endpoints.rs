//! Puts each routed model to the checks that its turn would meet.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::node::{INCLUDE, Node, is_deferred};
use super::report::{Fault, Problem};
use super::routes::{Pin, Pins, WILDCARD, listed_models};
use crate::auth::tenant;
use crate::error::Code;
use crate::provider::{Endpoint, Model, check_ownership, is_subscription};

/// Stands for what the text does not show. It passes as a URL, a proxy and a header value.
const UNSEEN: &str = "https://unseen.invalid";

struct ProviderEntry<'a> {
    node: Node<'a>,
    models: Vec<(&'a str, Node<'a>)>,
    positions: HashMap<&'a str, usize>,
}

pub fn check<'a>(root: &Node<'a>, pins: &Pins<'a>) -> Vec<Problem> {
    let providers = root.at("models.providers");
    let mut entries: HashMap<_, _> = providers
        .entries()
        .into_iter()
        .map(|(id, node)| (id.to_lowercase(), ProviderEntry::new(node)))
        .collect();
    let mut problems = Vec::new();
    for pin in pins.to_copilot() {
        let entry = entries
            .entry(pin.provider.clone())
            .or_insert_with(|| ProviderEntry::new(providers.get(&pin.provider)));
        if is_subscription(&pin.provider) {
            problems.extend(check_domain(&entry.node.at("params.githubDomain")));
        } else if let Err(refusal) = check_ownership(&pin.provider, None) {
            problems.push(Problem::new(
                Fault::NativeProvider,
                &pin.runtime.path,
                refusal.cause,
                refusal.fix,
            ));
        } else {
            let models = entry.routed_models(pin, pins).into_iter();
            problems.extend(models.filter_map(|model| check_endpoint(&entry.node, model)));
        }
    }
    problems
}

impl<'a> ProviderEntry<'a> {
    fn new(node: Node<'a>) -> Self {
        let models: Vec<_> = listed_models(&node).collect();
        let positions = models
            .iter()
            .enumerate()
            .map(|(index, (id, _))| (*id, index))
            .collect();
        Self {
            node,
            models,
            positions,
        }
    }

    /// A model that is not listed has the provider's own settings.
    fn routed_models(&self, pin: &Pin<'a>, pins: &Pins<'a>) -> Vec<&Node<'a>> {
        if pin.model_id == WILDCARD && !self.models.is_empty() {
            let routed = self
                .models
                .iter()
                .filter(|(id, _)| !pins.is_excepted(pin, id));
            return routed.map(|(_, model)| model).collect();
        }
        let position = self.positions.get(pin.model_id);
        vec![position.map_or(&self.node, |&index| &self.models[index].1)]
    }
}

fn check_domain(domain: &Node) -> Option<Problem> {
    let is_refused = !is_deferred(domain.value) && tenant(domain.text()).is_err();
    is_refused.then(|| {
        Problem::new(
            Fault::EndpointRefused,
            &domain.path,
            "This is neither github.com nor a data-residency tenant.",
            "Write it as <tenant>.ghe.com.",
        )
    })
}

fn check_endpoint(provider: &Node, model: &Node) -> Option<Problem> {
    let setting = |path: &str| match model.at(path) {
        own if !own.value.is_null() => own,
        _ => provider.at(path),
    };
    let (api, base_url, request) = (setting("api"), setting("baseUrl"), provider.get("request"));
    let is_url_unseen = base_url.value.is_null() && model.is_partial;
    let settings = json!({
        "provider": "",
        "id": "",
        "api": (!is_deferred(api.value)).then_some(api.value),
        "baseUrl": if is_url_unseen { UNSEEN.into() } else { filled_in(base_url.value) },
        "headers": filled_in(setting("headers").value),
        "request": filled_in(request.value),
    });
    let settings: Model = match serde_path_to_error::deserialize(settings) {
        Ok(settings) => settings,
        Err(_) if request.is_partial => return None,
        // The parser's message would quote the value, which can be a secret.
        Err(error) => {
            return Some(Problem::new(
                Fault::ModelUnsupported,
                &setting(&error.path().to_string()).path,
                "This setting has the wrong type or lacks a field.",
                "Run `openclaw config validate` for the details.",
            ));
        }
    };
    let may_be_opted_in = request.is_partial && request.get("allowPrivateNetwork").value.is_null();
    let refusal = Endpoint::new(&settings, None, may_be_opted_in).err()?;
    let fault = match refusal.code {
        Code::ModelUnsupported => Fault::ModelUnsupported,
        _ => Fault::EndpointRefused,
    };
    Some(Problem::new(
        fault,
        &setting(refusal.setting).path,
        refusal.cause,
        refusal.fix,
    ))
}

fn filled_in(value: &Value) -> Value {
    match value {
        Value::Object(map) if map.contains_key(INCLUDE) || !is_deferred(value) => {
            let known = map.iter().filter(|(key, _)| *key != INCLUDE);
            known.map(|(key, value)| (key, filled_in(value))).collect()
        }
        _ if is_deferred(value) => UNSEEN.into(),
        _ => value.clone(),
    }
}
