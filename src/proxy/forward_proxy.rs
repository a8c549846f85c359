//! Which forward proxy, if any, stands between us and an endpoint. Pure.

use std::net::IpAddr;

use ipnet::IpNet;
use url::{Host, Url};

use crate::auth::Environment;
use crate::error::{Code, Error, Result};
use crate::provider::address::is_loopback;
use crate::provider::{ProxyOptions, parse_proxy_url};
use crate::text::present;

/// No `Debug`: the URL can hold a password.
pub struct ForwardProxy {
    pub url: Url,
    /// The managed proxy's CA, which vouches for the proxy and never for an endpoint.
    pub ca_file: Option<String>,
}

/// `request.proxy`, then OpenClaw's managed proxy, then the proxy variables. `None` is direct, and is never
/// a fallback: a proxy that is asked for and unusable is an error.
pub fn choose(
    endpoint: &Url,
    own: Option<&ProxyOptions>,
    env: &Environment,
) -> Result<Option<ForwardProxy>> {
    let is_managed = present(env.get("OPENCLAW_PROXY_ACTIVE")) == Some("1");
    match own {
        Some(ProxyOptions::ExplicitProxy { url, .. }) => Ok(Some(ForwardProxy {
            url: parse_proxy_url(url.expose(), "request.proxy.url")?,
            ca_file: None,
        })),
        _ if is_managed => managed(endpoint, env),
        _ if is_exempt(endpoint, env) => Ok(None),
        Some(ProxyOptions::EnvProxy { .. }) => {
            required(endpoint, env, "request.proxy.mode is env-proxy").map(Some)
        }
        None => from_variables(endpoint, env),
    }
}

/// `NO_PROXY` does not override the operator's policy.
fn managed(endpoint: &Url, env: &Environment) -> Result<Option<ForwardProxy>> {
    if endpoint.host().is_some_and(|host| is_loopback(&host)) {
        match present(env.get("OPENCLAW_PROXY_LOOPBACK_MODE")) {
            Some("proxy") => {}
            Some("block") => {
                return Err(Error::new(
                    Code::EndpointRefused,
                    "OpenClaw's proxy.loopbackMode is \"block\", which forbids an endpoint on loopback. Set it \
                     to \"gateway-only\", or use another endpoint.",
                ));
            }
            _ => return Ok(None),
        }
    }
    Ok(Some(ForwardProxy {
        ca_file: present(env.get("OPENCLAW_PROXY_CA_FILE")).map(str::to_owned),
        ..required(endpoint, env, "OpenClaw's managed proxy is active")?
    }))
}

fn required(endpoint: &Url, env: &Environment, reason: &str) -> Result<ForwardProxy> {
    from_variables(endpoint, env)?.ok_or_else(|| {
        Error::new(
            Code::EndpointRefused,
            format!(
                "{reason}, but no variable names a proxy. Set {}_PROXY.",
                endpoint.scheme().to_uppercase()
            ),
        )
    })
}

/// As in OpenClaw, HTTPS falls back to the HTTP proxy.
fn from_variables(endpoint: &Url, env: &Environment) -> Result<Option<ForwardProxy>> {
    let secure =
        variable(env, ["https_proxy", "HTTPS_PROXY"]).filter(|_| endpoint.scheme() == "https");
    let Some((name, value)) = secure.or_else(|| variable(env, ["http_proxy", "HTTP_PROXY"])) else {
        return Ok(None);
    };
    Ok(Some(ForwardProxy {
        url: parse_proxy_url(value, name)?,
        ca_file: None,
    }))
}

/// The lower-case spelling hides the upper-case one, even when it is blank.
fn variable<'a>(env: &'a Environment, names: [&'static str; 2]) -> Option<(&'static str, &'a str)> {
    let name = names.into_iter().find(|name| env.contains_key(*name))?;
    Some((name, present(env.get(name))?))
}

/// Follows OpenClaw's reading of `NO_PROXY`. The HTTP libraries' own matchers know neither ports nor `*.`.
fn is_exempt(endpoint: &Url, env: &Environment) -> bool {
    let Some((_, list)) = variable(env, ["no_proxy", "NO_PROXY"]) else {
        return false;
    };
    let mut entries = list.split(|c: char| c == ',' || c.is_whitespace());
    list == "*" || entries.any(|entry| covers(&entry.to_lowercase(), endpoint))
}

fn covers(entry: &str, endpoint: &Url) -> bool {
    let pattern = match entry.rsplit_once(':') {
        Some((host, port)) if host.ends_with(']') || !host.contains(':') => {
            if port.parse().ok() != endpoint.port_or_known_default() {
                return false;
            }
            host
        }
        _ => entry,
    };
    let address = match endpoint.host() {
        Some(Host::Ipv4(address)) => IpAddr::from(address),
        Some(Host::Ipv6(address)) => IpAddr::from(address),
        Some(Host::Domain(name)) => {
            let domain = pattern.trim_start_matches("*.").trim_matches('.');
            let before = name.trim_end_matches('.').strip_suffix(domain);
            return before.is_some_and(|before| before.is_empty() || before.ends_with('.'));
        }
        None => return false,
    };
    let octets = pattern
        .strip_suffix('*')
        .filter(|octets| octets.ends_with('.'));
    pattern.trim_matches(['[', ']']).parse() == Ok(address)
        || pattern
            .parse::<IpNet>()
            .is_ok_and(|range| range.contains(&address))
        || octets.is_some_and(|octets| {
            address
                .to_string()
                .starts_with(octets.trim_end_matches("*."))
        })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const PUBLIC: &str = "https://api.example.com/v1";
    const LOCAL: &str = "http://127.0.0.1:8000";

    /// The proxy's host name, `direct` or `refused`.
    fn check(endpoint: &str, own: Value, env: Value) -> String {
        let own: Option<ProxyOptions> = serde_json::from_value(own).unwrap();
        let env = serde_json::from_value(env).unwrap();
        match choose(&endpoint.parse().unwrap(), own.as_ref(), &env) {
            Ok(Some(proxy)) => proxy.url.host_str().unwrap().to_owned(),
            Ok(None) => "direct".to_owned(),
            Err(_) => "refused".to_owned(),
        }
    }

    #[test]
    fn the_first_configured_proxy_wins_and_none_falls_back_to_direct() {
        let explicit = json!({"mode": "explicit-proxy", "url": "http://own:1"});
        let from_env = json!({"mode": "env-proxy"});
        let managed = |mode| {
            json!({"OPENCLAW_PROXY_ACTIVE": "1", "HTTP_PROXY": "http://managed:1", "NO_PROXY": "*",
                   "OPENCLAW_PROXY_LOOPBACK_MODE": mode})
        };
        #[rustfmt::skip]
        let table = [
            (PUBLIC, explicit, managed("gateway-only"), "own"),
            (PUBLIC, Value::Null, managed("gateway-only"), "managed"),
            (LOCAL, Value::Null, managed("gateway-only"), "direct"),
            (LOCAL, Value::Null, managed("proxy"), "managed"),
            (LOCAL, Value::Null, managed("block"), "refused"),
            (PUBLIC, Value::Null, json!({"OPENCLAW_PROXY_ACTIVE": "1"}), "refused"),
            (PUBLIC, from_env.clone(), json!({}), "refused"),
            (PUBLIC, from_env, json!({"HTTPS_PROXY": "bare:3128"}), "bare"),
            (PUBLIC, Value::Null, json!({"https_proxy": "http://lower", "HTTPS_PROXY": "http://upper"}), "lower"),
            (PUBLIC, Value::Null, json!({"https_proxy": "", "HTTPS_PROXY": "http://upper"}), "direct"),
            (PUBLIC, Value::Null, json!({"HTTPS_PROXY": "socks5://socks:1080"}), "refused"),
            (PUBLIC, Value::Null, json!({"HTTPS_PROXY": "http://169.254.1.1"}), "refused"),
            (LOCAL, Value::Null, json!({"HTTPS_PROXY": "http://secure"}), "direct"),
            (PUBLIC, Value::Null, json!({}), "direct"),
        ];
        for (endpoint, own, env, expected) in table {
            assert_eq!(
                check(endpoint, own, env.clone()),
                expected,
                "{endpoint} {env}"
            );
        }
    }

    #[test]
    fn no_proxy_is_read_as_openclaw_reads_it() {
        for (endpoint, list, is_direct) in [
            (PUBLIC, "*", true),
            (PUBLIC, "a.test, EXAMPLE.com", true),
            (PUBLIC, "a.test .example.com.", true),
            (PUBLIC, "*.example.com", true),
            (PUBLIC, "api.example.com:443", true),
            (PUBLIC, "api.example.com:8443", false),
            (PUBLIC, "ample.com,,", false),
            (LOCAL, "127.0.0.1", true),
            (LOCAL, "127.0.0.0/8", true),
            (LOCAL, "127.0.*", true),
            (LOCAL, "127.*.*.*", true),
            (LOCAL, "12.*,10.0.0.0/8,localhost", false),
            ("http://[::1]:8000", "::1", true),
            ("http://[::1]:8000", "[::1]:8000", true),
            ("http://[::1]:8000", "[::1]:8001", false),
        ] {
            let env = json!({"HTTP_PROXY": "http://proxy", "NO_PROXY": list});
            let proxy = check(endpoint, Value::Null, env);
            assert_eq!(proxy == "direct", is_direct, "{endpoint} {list}");
        }
    }
}
