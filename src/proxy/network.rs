//! Which addresses a direct connection may dial.

use std::net::IpAddr;

use url::Url;

use crate::api::{AddressQuery, Network, promptly};
use crate::error::{Code, Error, Result};
use crate::failure::classify;
use crate::provider::address::{Reach, reach_of_address};

/// Without the brackets of an IPv6 address.
pub fn hostname(url: &Url) -> &str {
    url.host_str().unwrap_or_default().trim_matches(['[', ']'])
}

pub async fn endpoint_addresses(
    network: &dyn Network,
    query: &AddressQuery,
) -> Result<Vec<IpAddr>> {
    let hostname = &query.hostname;
    let answer = promptly(network.resolve_addresses(query))
        .await
        .map_err(|error| {
            // Node names its resolver in each of that one's errors.
            match error.message.contains("getaddrinfo") {
                true => not_resolved(hostname, &error),
                false => error,
            }
        });
    match answer? {
        Some(vetted) => admit(hostname, vetted, Reach::Private),
        None => admit(hostname, look_up(hostname).await?, furthest_reach(query)),
    }
}

/// The operator named the proxy, so it may be private.
pub async fn proxy_addresses(hostname: &str) -> Result<Vec<IpAddr>> {
    admit(hostname, look_up(hostname).await?, Reach::Private)
}

/// Only the configured host is ever looked up, so the fake-IP allowance serves no other. An address that is
/// typed into the URL was judged with the URL.
fn furthest_reach(query: &AddressQuery) -> Reach {
    if query.allow_private_network {
        Reach::Private
    } else {
        Reach::FakeIp
    }
}

async fn look_up(hostname: &str) -> Result<Vec<IpAddr>> {
    let found = tokio::net::lookup_host((hostname, 0))
        .await
        .map_err(|error| not_resolved(hostname, &error))?;
    Ok(found.map(|address| address.ip()).collect())
}

fn not_resolved(hostname: &str, cause: &dyn std::fmt::Display) -> Error {
    classify(
        None,
        &format!("the name {hostname} was not resolved ({cause})"),
        None,
    )
}

/// One bad answer refuses all, since a name that mixes them is being used to reach the bad one.
fn admit(hostname: &str, mut addresses: Vec<IpAddr>, furthest: Reach) -> Result<Vec<IpAddr>> {
    let fault = match addresses.iter().copied().map(reach_of_address).max() {
        Some(reach) if reach <= furthest => {
            // OpenClaw prefers IPv4 too: IPv6 is often configured and not routed.
            addresses.sort_by_key(IpAddr::is_ipv6);
            return Ok(addresses);
        }
        Some(Reach::Forbidden) => {
            "resolves to a link-local or cloud metadata address. Use another host: no setting admits this one."
        }
        Some(_) => {
            "resolves to a private or special-use address. If you trust it, set the provider's \
             request.allowPrivateNetwork to true."
        }
        None => {
            "has no address that may be dialled. Check the provider's baseUrl. If it is a private address that \
             you trust, set the provider's request.allowPrivateNetwork to true."
        }
    };
    Err(Error::new(
        Code::EndpointRefused,
        format!("The host {hostname} {fault}"),
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn decide(answers: &[&str], allow_private_network: bool) -> Result<Vec<IpAddr>> {
        let query = AddressQuery {
            origin: "https://model.test".to_owned(),
            hostname: "model.test".to_owned(),
            allow_private_network,
        };
        let answers = answers.iter().map(|text| text.parse().unwrap()).collect();
        admit(&query.hostname, answers, furthest_reach(&query))
    }

    #[test]
    fn dns_answers_are_judged_by_the_worst() {
        // The answers, and whether they pass without and with the private opt-in.
        let table: [(&[&str], bool, bool); 9] = [
            (&["93.184.216.34"], true, true),
            (&["198.18.0.7", "fc00::7"], true, true),
            (&["10.0.0.1"], false, true),
            (&["93.184.216.34", "127.0.0.1"], false, true),
            (&["10.0.0.1", "169.254.169.254"], false, false),
            (&["::ffff:169.254.169.254"], false, false),
            (&["fd00:ec2::254"], false, false),
            (&["100.100.100.200"], false, false),
            (&[], false, false),
        ];
        for (answers, strict, opted_in) in table {
            let admitted = [false, true].map(|allow| decide(answers, allow).is_ok());
            assert_eq!(admitted, [strict, opted_in], "{answers:?}");
        }
    }

    #[test]
    fn ipv4_comes_first() {
        let addresses = decide(&["2606:4700::1", "93.184.216.34"], false).unwrap();
        assert!(addresses[0].is_ipv4() && addresses[1].is_ipv6());
    }
}
