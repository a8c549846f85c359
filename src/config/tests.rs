use proptest::prelude::*;
use serde_json::{Value, json};

use super::report::*;
use super::*;
use crate::seeded;

/// Inspects a config in which `ON` and `OFF` stand for pins to Copilot and to another runtime.
fn check(text: &str) -> Inspection {
    let text = text.replace("ON", "agentRuntime: {id: ' Copilot '}");
    inspect(&text.replace("OFF", "agentRuntime: {id: 'openclaw'}")).unwrap()
}

fn problems(text: &str) -> Vec<(Fault, String)> {
    let problems = check(text).problems.into_iter();
    problems
        .map(|problem| (problem.code, problem.path))
        .collect()
}

#[test]
fn routes_follow_the_hosts_precedence() {
    #[rustfmt::skip]
    let table: [(&str, &[&str]); 7] = [
        ("{agents: {defaults: {models: {'P/org/m': {ON}, 'p/*': {ON}, 'p/x': {OFF}}}}}", &["p/org/m", "p/*"]),
        ("{models: {providers: {p: {ON, models: [{id: 'a', ON}, {id: 'b'}]}}}}", &["p/a", "p/*"]),
        ("{agents: {defaults: {models: {'p/a': {OFF}, 'p/*': {OFF}}}}, models: {providers: {p: {ON, models: [{id: 'a', ON}]}}}}", &[]),
        ("{agents: {defaults: {models: {a: {ON}, auto: {ON}}}}, models: {providers: {p: {models: [{id: 'a'}]}}}}", &["p/a", "github-copilot/auto"]),
        ("{agents: {entries: {Ada: {models: {'p/m': {ON}}}}, list: [{id: 'old', models: {'p/m': {ON}}}]}}", &["p/m for ada"]),
        ("{agents: {list: [{id: 'old', models: {'p/m': {ON}}}]}}", &["p/m for old"]),
        ("{agents: {defaults: {ON}}}", &[]),
    ];
    for (text, expected) in table {
        let routes = check(text)
            .routes
            .into_iter()
            .map(|route| match route.agent_id {
                Some(agent_id) => format!("{} for {agent_id}", route.model),
                None => route.model,
            });
        assert_eq!(routes.collect::<Vec<_>>(), expected, "{text}");
    }
}

#[test]
fn a_providers_fault_is_reported_once_at_its_setting() {
    use Fault::{EndpointRefused, ModelUnsupported};
    #[rustfmt::skip]
    let table = [
        ("baseUrl: 'https://h.test'", None),
        ("", Some((ModelUnsupported, "baseUrl"))),
        ("baseUrl: 7", Some((ModelUnsupported, "baseUrl"))),
        ("baseUrl: 'http://10.0.0.1', models: [{id: 'a'}, {id: 'b'}]", Some((EndpointRefused, "baseUrl"))),
        ("baseUrl: 'http://10.0.0.1', request: {allowPrivateNetwork: true}", None),
        ("baseUrl: 'https://h.test', models: [{id: 'a'}, {id: 'b', api: 'x'}]", Some((ModelUnsupported, "models[1].api"))),
        ("baseUrl: 'https://h.test', models: [{id: 'a'}, {id: 'b', api: 'x', OFF}]", None),
        ("baseUrl: 'https://h.test', headers: {a: '1\\n2'}", Some((EndpointRefused, "headers"))),
        ("baseUrl: '${URL}', api: '${API}', headers: {a: {source: 'env', provider: 'default', id: 'A'}}", None),
        ("$include: './p.json5'", None),
        ("baseUrl: 'http://10.0.0.1', request: {$include: './request.json5'}", None),
        ("$include: './p.json5', baseUrl: 'http://169.254.0.1'", Some((EndpointRefused, "baseUrl"))),
    ];
    for (settings, expected) in table {
        let found = problems(&format!(
            "{{models: {{providers: {{p: {{ON, {settings}}}}}}}}}"
        ));
        let expected = expected.map(|(fault, path)| (fault, format!("models.providers.p.{path}")));
        assert_eq!(found, Vec::from_iter(expected), "{settings}");
    }
}

#[test]
fn a_runtime_id_that_is_nearly_ours_is_reported() {
    for (id, count) in [
        ("copilot.", 1),
        ("@openclaw/copilot", 1),
        ("GitHub-Copilot", 1),
        ("codex", 0),
        ("${COPILOT}", 0),
    ] {
        let config = json!({"models": {"providers": {"p": {"agentRuntime": {"id": id}}}}});
        assert_eq!(problems(&config.to_string()).len(), count, "{id}");
    }
}

#[test]
fn whatever_keeps_the_plugin_from_loading_is_reported() {
    for (plugins, expected) in [
        ("allow: []", None),
        ("allow: ['Copilot']", None),
        ("allow: ['${PLUGIN}']", None),
        ("allow: ['other'], $include: './more.json5'", None),
        ("allow: ['other']", Some("allow")),
        ("allow: ['copilot'], deny: ['copilot']", Some("deny")),
        ("enabled: false", Some("enabled")),
        (
            "entries: {copilot: {enabled: false}}",
            Some("entries.copilot.enabled"),
        ),
    ] {
        let routed = "models: {providers: {'github-copilot': {ON}}}";
        let found = problems(&format!("{{{routed}, plugins: {{{plugins}}}}}"));
        let expected = expected.map(|path| (Fault::PluginNotAllowed, format!("plugins.{path}")));
        assert_eq!(found, Vec::from_iter(expected), "{plugins}");
        assert_eq!(problems(&format!("{{plugins: {{{plugins}}}}}")), []);
    }
}

#[test]
fn a_model_that_no_agent_can_reach_is_reported() {
    let policy = Some("agents.defaults.modelPolicy.allow");
    #[rustfmt::skip]
    let table = [
        ("defaults: {modelPolicy: {allow: []}}", None),
        ("defaults: {modelPolicy: {allow: ['x/y']}}", policy),
        ("defaults: {modelPolicy: {allow: ['p/other/*']}}", policy),
        ("defaults: {modelPolicy: {allow: ['p/org/*']}}", None),
        ("defaults: {modelPolicy: {allow: ['fast']}, models: {'p/org/m': {alias: 'Fast'}}}", None),
        ("defaults: {modelPolicy: {allow: ['x/y']}, model: 'p/org/m@work'}", None),
        ("defaults: {modelPolicy: {allow: ['x/y']}, model: {fallbacks: ['p/org/m']}}", None),
        ("defaults: {modelPolicy: {allow: ['x/y']}}, entries: {a: {modelPolicy: {allow: []}}}", None),
        ("defaults: {models: {'x/y': {}}}", Some("agents.defaults.models")),
        ("defaults: {models: {'x/y': {}}, modelPolicy: {}}", None),
        ("entries: {a: {modelPolicy: {allow: ['x/y']}, models: {'p/*': {ON}}}}", Some("agents.entries.a.modelPolicy.allow")),
        ("entries: {a: {modelPolicy: {allow: ['p/y']}, models: {'p/*': {ON}}}}", None),
    ];
    for (agents, expected) in table {
        let provider = "p: {baseUrl: 'https://h.test', models: [{id: 'org/m', ON}]}";
        let found = problems(&format!(
            "{{agents: {{{agents}}}, models: {{providers: {{{provider}}}}}}}"
        ));
        let expected = expected.map(|path| (Fault::ModelNotAllowed, path.to_owned()));
        assert_eq!(found, Vec::from_iter(expected), "{agents}");
    }
}

#[test]
fn a_syntax_error_has_the_line_and_column_that_an_editor_shows() {
    let too_deep = format!("{{a:{}", "[".repeat(100_000));
    for (text, line, column) in [
        ("{\r\n  é: 1\r\n  b: 2}", 3, 3),
        ("\u{feff}{a b}", 1, 4),
        ("{} x", 1, 4),
        ("[]", 1, 1),
        ("", 1, 1),
        (&too_deep, 1, 131),
    ] {
        let problem = check(text).problems.remove(0);
        let found = (problem.code, problem.line, problem.column);
        assert_eq!(
            found,
            (Fault::Syntax, Some(line), Some(column)),
            "{}",
            problem.message
        );
    }
}

#[test]
fn every_number_that_json5_allows_is_read() {
    let numbers =
        "[Infinity, -0x1F, .5, +1, NaN, 99999999999999999999999, -99999999999999999999999]";
    assert_eq!(problems(&format!("{{a: {numbers}}}")), []);
}

proptest! {
    #![proptest_config(seeded(1024))]

    #[test]
    fn a_wrong_value_anywhere_is_survived_and_never_quoted(
        place in prop::sample::select(vec![
            "", "/baseUrl", "/headers", "/headers/a", "/request", "/request/auth", "/request/auth/mode",
            "/request/proxy", "/request/proxy/url", "/models", "/models/0",
        ]),
        value in prop::sample::select(vec![Value::Null, json!(1), json!("s3cret\ns3cret"), json!("ftp://u:s3cret@h")])
            .prop_recursive(2, 4, 1, |inner| inner.prop_flat_map(|value| {
                prop::sample::select(vec![json!([value]), json!({"mode": value}), json!({"$include": value})])
            })),
    ) {
        let mut provider = json!({
            "agentRuntime": {"id": "copilot"}, "baseUrl": "https://h.test", "headers": {"a": "b"},
            "request": {"auth": {"mode": "provider-default"}, "proxy": {"mode": "explicit-proxy", "url": "p"}},
            "models": [{"id": "m"}],
        });
        *provider.pointer_mut(place).unwrap() = value;
        let inspection = inspect(&json!({"models": {"providers": {"p": provider}}}).to_string());
        let shown = format!("{:?}", inspection.unwrap());
        prop_assert!(!shown.contains("s3cret"), "{}", shown);
    }
}
