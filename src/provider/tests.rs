use std::net::{Ipv4Addr, Ipv6Addr};

use proptest::prelude::*;
use serde_json::{Value, from_value, json, to_value};

use super::address::reach_of_address;
use super::*;
use crate::error::Code;
use crate::seeded;

const KEY: &str = "s3cret-key";

fn check(overrides: Value) -> Result<Endpoint, Refusal> {
    let mut model = json!({"provider": "mine", "id": "m", "baseUrl": "https://h.test/v1"});
    for (name, value) in overrides.as_object().unwrap() {
        model[name] = value.clone();
    }
    Endpoint::new(&from_value(model).unwrap(), Some(&KEY.into()), false)
}

/// The URL of a model call, with the query that the runtime adds for a dated Azure version.
fn call_url(api: &str, base_url: &str) -> String {
    let endpoint = check(json!({"api": api, "baseUrl": base_url})).unwrap();
    let target = endpoint.target().unwrap();
    let requested = match to_value(&endpoint).unwrap()["provider"]["azure"]["apiVersion"].as_str() {
        Some(version) => format!("{}?api-version={version}", target.operation),
        None => target.operation.clone(),
    };
    let url = crate::proxy::upstream_url(&target.base_url, &target.operation, &requested);
    url.unwrap().into()
}

#[test]
fn base_urls_work_as_people_type_them() {
    #[rustfmt::skip]
    let table: [(&str, &[&str], &str); 9] = [
        ("openai-responses", &["/v1", "/V1//", "/v1/responses", "/v1#top", "/v1?"], "/v1/responses"),
        ("openai-completions", &["/Team", "/Team/chat/completions"], "/Team/chat/completions"),
        ("openai-completions", &["/x/?api-version=1"], "/x/chat/completions?api-version=1"),
        ("ollama", &["", "/", "/v1", "/api", "/api/chat", "/v1/chat/completions"], "/v1/chat/completions"),
        ("anthropic-messages", &["/a", "/a/v1/", "/a/v1/messages"], "/a/v1/messages"),
        ("azure-openai-responses", &["", "/openai", "/OpenAI/v1/", "/openai/v1/responses"], "/openai/v1/responses"),
        ("azure-openai-responses", &["/api/projects/p1", "/api/projects/p1/openai/v1"], "/api/projects/p1/openai/v1/responses"),
        ("azure-openai-responses", &["/openai/v1?api-version=preview"], "/openai/v1/responses?api-version=preview"),
        (
            "azure-openai-responses",
            &["/gw?api-version=2025-04-01", "/gw/openai/deployments/d/chat/completions?api-version=2025-04-01"],
            "/gw/openai/responses?api-version=2025-04-01",
        ),
    ];
    for (api, paths, expected) in table {
        for path in paths {
            let url = call_url(api, &format!(" HTTPS://H.Test:443{path} "));
            assert_eq!(url, format!("https://h.test{expected}"), "{api} {path}");
        }
    }
}

#[test]
fn the_private_opt_in_admits_all_but_link_local_and_credentials() {
    // The URL, and whether it passes without and with the opt-in.
    for (url, strict, opted_in) in [
        ("https://h.test/v1?keyspace=a&max_tokens=1", true, true),
        ("http://h.test", false, true),
        ("https://0x7f.1", false, true),
        ("https://127.0.0.1..", false, true),
        ("https://box.local.", false, true),
        ("https://198.18.0.1", false, true),
        ("http://169.254.169.254", false, false),
        ("http://[::ffff:a9fe:a9fe]", false, false),
        ("http://metadata.google.internal", false, false),
        ("https://user:s3cret@h.test", false, false),
        ("https://h.test?X-Api_Key=s3cret", false, false),
        ("https://h.test?%73ig=s3cret", false, false),
        ("ftp://h.test/s3cret", false, false),
        ("h.test:443/s3cret", false, false),
    ] {
        for (allow, expected) in [(false, strict), (true, opted_in)] {
            let endpoint =
                check(json!({"baseUrl": url, "request": {"allowPrivateNetwork": allow}}));
            let code = endpoint.as_ref().err().map(|refusal| refusal.code);
            assert_eq!(code, (!expected).then_some(Code::EndpointRefused), "{url}");
            assert!(!format!("{endpoint:?}").contains("s3cret"));
        }
    }
}

#[test]
fn the_key_goes_where_the_api_and_the_settings_say() {
    let bearer = format!("Bearer {KEY}");
    let header_auth =
        json!({"mode": "header", "headerName": "X-Auth", "value": "v", "prefix": "Token "});
    #[rustfmt::skip]
    let table = [
        (json!({"api": "ollama"}), json!({"authorization": bearer})),
        (json!({"api": "anthropic-messages"}), json!({"x-api-key": KEY})),
        (json!({"api": "azure-openai-responses"}), json!({"api-key": KEY})),
        (json!({"api": "anthropic-messages", "authHeader": true}), json!({"authorization": bearer})),
        (json!({"headers": {"Authorization": "Basic x", "Host": "h", "A": null}}), json!({"authorization": "Basic x"})),
        (json!({"headers": {"A": "1"}, "request": {"headers": {"a": "2"}}}), json!({"authorization": bearer, "a": "2"})),
        (json!({"headers": {"Authorization": "x"}, "request": {"auth": header_auth}}), json!({"x-auth": "Token v"})),
        (
            json!({"api": "anthropic-messages", "request": {"auth": {"mode": "authorization-bearer", "token": "t"}}}),
            json!({"authorization": "Bearer t"}),
        ),
    ];
    for (model, expected) in table {
        let headers = check(model).unwrap().target().unwrap().headers;
        let sent: Value = headers
            .iter()
            .map(|(name, value)| (name.as_str(), value.to_str().unwrap()))
            .collect();
        assert_eq!(sent, expected);
    }
}

#[test]
fn each_refusal_points_at_its_setting() {
    #[rustfmt::skip]
    let table = [
        (json!({"api": "google-generative-ai"}), "api"),
        (json!({"baseUrl": " "}), "baseUrl"),
        (json!({"headers": {"A": "s3cret\r\nB: 2"}}), "headers"),
        (json!({"request": {"headers": {"A: s3cret": ""}}}), "request.headers"),
        (json!({"request": {"tls": {"insecureSkipVerify": true}}}), "request.tls.insecureSkipVerify"),
        (json!({"request": {"proxy": {"mode": "explicit-proxy", "url": "socks5://u:s3cret@p"}}}), "request.proxy.url"),
    ];
    for (model, setting) in table {
        let refusal = check(model).unwrap_err();
        assert_eq!(refusal.setting, setting);
        assert!(!format!("{refusal:?}").contains("s3cret"));
    }
}

#[test]
fn the_version_follows_every_setting_but_not_its_spelling() {
    let version = |model| check(model).unwrap().version().to_owned();
    let versions = [
        json!({}),
        json!({"id": "other"}),
        json!({"api": "openai-completions"}),
        json!({"baseUrl": "https://h.test/v2"}),
        json!({"authHeader": true}),
        json!({"headers": {"a": "1"}}),
        json!({"contextWindow": 9}),
        json!({"maxTokens": 9}),
        json!({"request": {"tls": {"serverName": "n"}}}),
    ]
    .map(version);
    assert_eq!(
        std::collections::HashSet::from(versions.clone()).len(),
        versions.len()
    );
    assert_eq!(
        version(json!({"baseUrl": "https://H.test/v1/", "headers": {}})),
        versions[0]
    );
}

#[test]
fn a_subscription_model_is_named_with_or_without_its_provider() {
    for name in ["auto", "github-copilot/auto", " GitHub-Copilot/auto "] {
        assert_eq!(Model::subscription(name).id, "auto");
    }
}

#[test]
fn the_harness_claims_the_subscription_and_unowned_endpoints() {
    let endpoint = json!({"baseUrl": "http://10.0.0.1"});
    #[rustfmt::skip]
    let table = [
        (json!({"provider": "GitHub-Copilot", "owners": ["github-copilot"], "endpoint": {}}), true),
        (json!({"provider": "mine"}), true),
        (json!({"provider": "mine", "owners": [], "endpoint": endpoint}), true),
        (json!({"provider": "vllm", "owners": []}), true),
        (json!({"provider": "vllm"}), false),
        (json!({"provider": " OpenAI ", "owners": [], "endpoint": endpoint}), false),
        (json!({"provider": "mine", "owners": ["theirs"]}), false),
        (json!({"provider": "mine", "endpoint": {"api": "ollama"}}), false),
        (json!({"provider": "mine", "endpoint": {"api": "bedrock", "baseUrl": "https://h.test"}}), false),
    ];
    for (query, is_claimed) in table {
        let refusal = find_route_refusal(&from_value(query.clone()).unwrap());
        assert_eq!(refusal.is_none(), is_claimed, "{query}");
    }
}

proptest! {
    #![proptest_config(seeded(2048))]

    #[test]
    fn no_transition_form_hides_an_ipv4_address(
        first in prop::sample::select(vec![[169, 254], [10, 0], [127, 0], [198, 18], [93, 184]]),
        rest: [u8; 2],
    ) {
        let address = Ipv4Addr::new(first[0], first[1], rest[0], rest[1]);
        let [high, low] = [first, rest].map(u16::from_be_bytes);
        for form in [
            format!("::{address}"),
            format!("::ffff:{address}"),
            format!("::ffff:0:{address}"),
            format!("64:ff9b::{address}"),
            format!("2002:{high:x}:{low:x}::1"),
            format!("2001::{:x}:{:x}", !high, !low),
            format!("2606:4700::200:5efe:{address}"),
        ] {
            let wrapped = form.parse::<Ipv6Addr>().unwrap();
            prop_assert_eq!(reach_of_address(wrapped.into()), reach_of_address(address.into()));
        }
    }

    #[test]
    fn no_path_changes_the_origin(
        api in prop::sample::select(vec!["ollama", "anthropic-messages", "azure-openai-responses", "openai-responses"]),
        path in r"(/|/v1|/openai|/api|/responses|/\.\.|/é|@|\\|:1){0,6}",
    ) {
        let url = call_url(api, &format!("https://h.test/{path}"));
        prop_assert!(url.starts_with("https://h.test/"), "{}", url);
    }
}
