//! Whether OpenClaw will load the plugin.

use super::node::Node;
use super::report::{Fault, Problem};
use super::routes::COPILOT;

const NPM_NAME: &str = "@openclaw/copilot";

pub fn check(root: &Node, has_routes: bool) -> Vec<Problem> {
    let mut problems = Vec::new();
    let mut report = |node: &Node, message: &str, fix: &str| {
        problems.push(Problem::new(
            Fault::PluginNotAllowed,
            &node.path,
            message,
            fix,
        ));
    };
    let holds = |list: &Node, id| list.items().iter().any(|item| item.is(id));
    let allow = root.at("plugins.allow");
    if !allow.items().is_empty() && !allow.is_open_list() && !holds(&allow, COPILOT) {
        if holds(&allow, NPM_NAME) {
            report(
                &allow,
                "plugins.allow takes plugin ids, and \"@openclaw/copilot\" is the npm name.",
                "Write \"copilot\" instead.",
            );
        } else if has_routes {
            report(
                &allow,
                "plugins.allow leaves the plugin out.",
                "Add \"copilot\" to it.",
            );
        }
    }
    if !has_routes {
        return problems;
    }
    let deny = root.at("plugins.deny");
    if holds(&deny, COPILOT) {
        report(
            &deny,
            "plugins.deny blocks the plugin.",
            "Remove \"copilot\" from it.",
        );
    }
    for switch in ["plugins.enabled", "plugins.entries.copilot.enabled"].map(|path| root.at(path)) {
        if switch.value == false {
            report(
                &switch,
                &format!("{} turns the plugin off.", switch.path),
                "Set it to true.",
            );
        }
    }
    problems
}
