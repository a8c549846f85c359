//! A provider's `request` block.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_with::skip_serializing_none;
use ts_rs::TS;
use url::Url;

use super::Refusal;
use super::address::{Reach, reach_of_host};
use crate::error::Code;
use crate::secret::Secret;

/// OpenClaw writes `null` for a header that is not to be sent.
pub type Headers = BTreeMap<String, Option<Secret>>;

/// An OpenClaw provider's `request` block, with its secrets resolved.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(rename = "ProviderRequestOptions", optional_fields)]
pub struct RequestOptions {
    /// Admits exactly the configured origin, plain HTTP included; never a link-local or metadata address.
    pub allow_private_network: Option<bool>,
    #[ts(type = "Readonly<Record<string, string>>", optional)]
    pub headers: Option<Headers>,
    pub auth: Option<RequestAuth>,
    pub proxy: Option<ProxyOptions>,
    pub tls: Option<TlsOptions>,
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(
    tag = "mode",
    rename_all = "kebab-case",
    rename_all_fields = "camelCase"
)]
pub enum RequestAuth {
    ProviderDefault,
    AuthorizationBearer {
        token: Secret,
    },
    Header {
        header_name: String,
        value: Secret,
        #[ts(optional)]
        prefix: Option<String>,
    },
}

#[skip_serializing_none]
#[derive(Clone, Debug, Serialize, Deserialize, TS)]
#[serde(tag = "mode", rename_all = "kebab-case")]
pub enum ProxyOptions {
    EnvProxy {
        #[ts(optional)]
        tls: Option<TlsOptions>,
    },
    ExplicitProxy {
        url: Secret,
        #[ts(optional)]
        tls: Option<TlsOptions>,
    },
}

/// PEM text throughout.
#[skip_serializing_none]
#[derive(Clone, Debug, Default, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct TlsOptions {
    pub ca: Option<String>,
    pub cert: Option<String>,
    pub key: Option<Secret>,
    pub passphrase: Option<Secret>,
    pub server_name: Option<String>,
    /// Refused if true, as in OpenClaw: give the certificate as `ca` instead.
    pub insecure_skip_verify: Option<bool>,
}

impl RequestOptions {
    pub fn allows_private_network(&self) -> bool {
        self.allow_private_network == Some(true)
    }

    pub fn proxy_tls(&self) -> Option<&TlsOptions> {
        let (ProxyOptions::EnvProxy { tls } | ProxyOptions::ExplicitProxy { tls, .. }) =
            self.proxy.as_ref()?;
        tls.as_ref()
    }

    pub(super) fn check(&self) -> Result<(), Refusal> {
        if let Some(ProxyOptions::ExplicitProxy { url, .. }) = &self.proxy {
            parse_proxy_url(url.expose(), "request.proxy.url")?;
        }
        for (setting, tls) in [
            ("request.tls.insecureSkipVerify", self.tls.as_ref()),
            ("request.proxy.tls.insecureSkipVerify", self.proxy_tls()),
        ] {
            if tls.is_some_and(|tls| tls.insecure_skip_verify == Some(true)) {
                return Err(Refusal::new(
                    Code::EndpointRefused,
                    setting,
                    format!(
                        "{setting} would hand the key to anyone on the path, so it is refused, as OpenClaw \
                         refuses it."
                    ),
                    "Remove it, and put the server's certificate or its CA in the ca setting beside it.",
                ));
            }
        }
        Ok(())
    }
}

/// As with curl, a bare `host:port` is an HTTP proxy.
pub fn parse_proxy_url(text: &str, setting: &'static str) -> Result<Url, Refusal> {
    let scheme = if text.contains("://") { "" } else { "http://" };
    let url = Url::parse(&format!("{scheme}{}", text.trim())).ok();
    url.filter(|url| matches!(url.scheme(), "http" | "https"))
        .filter(|url| url.host().is_some_and(|host| reach_of_host(&host) != Reach::Forbidden))
        .ok_or_else(|| {
            Refusal::new(
                Code::EndpointRefused,
                setting,
                format!("{setting} does not name a usable proxy."),
                "Write it as http://host:port or https://host:port. SOCKS proxies and link-local addresses \
                 are not supported.",
            )
        })
}
