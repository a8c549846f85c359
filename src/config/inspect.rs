use std::collections::HashSet;

use super::node::Node;
use super::report::Inspection;
use super::routes::{self, Pins};
use super::{endpoints, model_policy, parse, plugins};
use crate::error::{Code, Error, Result};

pub const MAX_CONFIG_BYTES: usize = 16 << 20;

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
