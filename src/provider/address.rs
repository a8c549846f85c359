//! Which hosts and addresses are public. A test holds these tables equal to OpenClaw's classifier.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use ipnet::{IpNet, Ipv4Net, Ipv6Net};
use url::Host;

/// In rising order of strictness.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reach {
    Public,
    /// Private, but also what a fake-IP resolver answers for a public name.
    FakeIp,
    /// Needs `allowPrivateNetwork`.
    Private,
    /// Link-local or cloud metadata: nothing admits it.
    Forbidden,
}

const fn v4([a, b, c, d]: [u8; 4], prefix: u8) -> IpNet {
    IpNet::V4(Ipv4Net::new_assert(Ipv4Addr::new(a, b, c, d), prefix))
}

const fn v6([a, b, c]: [u16; 3], last: u16, prefix: u8) -> IpNet {
    let address = Ipv6Addr::new(a, b, c, 0, 0, 0, 0, last);
    IpNet::V6(Ipv6Net::new_assert(address, prefix))
}

/// The first match decides.
const RANGES: &[(IpNet, Reach)] = &[
    (v4([169, 254, 0, 0], 16), Reach::Forbidden),
    (v4([100, 100, 100, 200], 32), Reach::Forbidden),
    (v4([198, 18, 0, 0], 15), Reach::FakeIp),
    (v4([0, 0, 0, 0], 8), Reach::Private),
    (v4([10, 0, 0, 0], 8), Reach::Private),
    (v4([100, 64, 0, 0], 10), Reach::Private),
    (v4([127, 0, 0, 0], 8), Reach::Private),
    (v4([172, 16, 0, 0], 12), Reach::Private),
    (v4([192, 0, 0, 0], 24), Reach::Private),
    (v4([192, 0, 2, 0], 24), Reach::Private),
    (v4([192, 88, 99, 0], 24), Reach::Private),
    (v4([192, 168, 0, 0], 16), Reach::Private),
    (v4([198, 51, 100, 0], 24), Reach::Private),
    (v4([203, 0, 113, 0], 24), Reach::Private),
    (v4([224, 0, 0, 0], 3), Reach::Private),
    (v6([0xfe80, 0, 0], 0, 10), Reach::Forbidden),
    (v6([0xfd00, 0xec2, 0], 0x254, 128), Reach::Forbidden),
    // Local-use NAT64 puts the IPv4 address at an offset of the operator's choice, so it can hide any.
    (v6([0x64, 0xff9b, 1], 0, 48), Reach::Forbidden),
    (v6([0xfc00, 0, 0], 0, 7), Reach::FakeIp),
    (v6([0x2001, 0, 0], 0, 32), Reach::Public),
    (v6([0x2001, 3, 0], 0, 32), Reach::Public),
    (v6([0x2001, 4, 0x112], 0, 48), Reach::Public),
    (v6([0x2001, 0x10, 0], 0, 28), Reach::Public),
    (v6([0x2001, 0x30, 0], 0, 28), Reach::Public),
    (v6([0x2001, 0, 0], 0, 23), Reach::Private),
    (v6([0x100, 0, 0], 0, 64), Reach::Private),
    (v6([0x2001, 0xdb8, 0], 0, 32), Reach::Private),
    (v6([0x3fff, 0, 0], 0, 20), Reach::Private),
    (v6([0xfec0, 0, 0], 0, 10), Reach::Private),
    (v6([0xff00, 0, 0], 0, 8), Reach::Private),
];

pub fn reach_of_address(address: IpAddr) -> Reach {
    let range = RANGES.iter().find(|(range, _)| range.contains(&address));
    let own = range.map_or(Reach::Public, |&(_, reach)| reach);
    let inner = match address {
        IpAddr::V4(_) => None,
        IpAddr::V6(address) => embedded_ipv4(address),
    };
    inner.map_or(own, |inner| own.max(reach_of_address(inner.into())))
}

/// What can be told without DNS.
pub fn reach_of_host(host: &Host<&str>) -> Reach {
    match *host {
        Host::Ipv4(address) => reach_of_address(address.into()),
        Host::Ipv6(address) => reach_of_address(address.into()),
        Host::Domain(name) => {
            let name = name.trim_end_matches('.');
            // With two trailing dots, an address parses as a name.
            match Host::parse(name) {
                Ok(Host::Ipv4(address)) => reach_of_address(address.into()),
                Ok(_) => reach_of_name(name),
                Err(_) => Reach::Private,
            }
        }
    }
}

pub fn is_loopback(host: &Host<&str>) -> bool {
    match *host {
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.to_canonical().is_loopback(),
        Host::Domain(name) => is_loopback_name(name.trim_end_matches('.')),
    }
}

fn is_loopback_name(name: &str) -> bool {
    matches!(name, "localhost" | "localhost.localdomain") || name.ends_with(".localhost")
}

fn reach_of_name(name: &str) -> Reach {
    if name == "metadata.google.internal" {
        Reach::Forbidden
    } else if is_loopback_name(name)
        || name.ends_with(".local")
        || name.ends_with(".internal")
        || is_malformed_address(name)
    {
        Reach::Private
    } else {
        Reach::Public
    }
}

/// Resolvers differ in what they take for an IPv4 address, so OpenClaw refuses whatever resembles one.
fn is_malformed_address(name: &str) -> bool {
    let labels: Vec<_> = name.split('.').collect();
    let is_numeric =
        |label: &&str| label.starts_with("0x") || label.bytes().all(|byte| byte.is_ascii_digit());
    labels.len() <= 4 && (labels.contains(&"") || labels.iter().all(is_numeric))
}

/// The IPv4 address that a transition form leads to. It also puts `::` and `::1` in 0.0.0.0/8.
fn embedded_ipv4(address: Ipv6Addr) -> Option<Ipv4Addr> {
    let (high, low) = match address.segments() {
        // Compatible, mapped, translated and NAT64.
        [0, 0, 0, 0, 0, 0 | 0xffff, high, low]
        | [0, 0, 0, 0, 0xffff, 0, high, low]
        | [0x64, 0xff9b, 0, 0, 0, 0, high, low] => (high, low),
        // 6to4.
        [0x2002, high, low, ..] => (high, low),
        // Teredo.
        [0x2001, 0, .., high, low] => (!high, !low),
        // ISATAP.
        [.., 0 | 0x100 | 0x200 | 0x300, 0x5efe, high, low] => (high, low),
        _ => return None,
    };
    Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
}
