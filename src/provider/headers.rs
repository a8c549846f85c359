//! The headers that the proxy adds to each request, the key among them.

use hyper::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};

use super::api::Family;
use super::request::RequestAuth;
use super::{Refusal, RequestOptions, SessionProvider};
use crate::error::Code;
use crate::secret::Secret;

/// Whether a header describes one connection, and so is never passed on.
pub fn is_per_hop(name: &HeaderName) -> bool {
    matches!(
        name.as_str(),
        "connection"
            | "content-length"
            | "expect"
            | "host"
            | "keep-alive"
            | "proxy-authorization"
            | "proxy-connection"
            | "te"
            | "trailer"
            | "transfer-encoding"
            | "upgrade"
    )
}

/// Checked headers, and the texts in them that must not be echoed.
#[derive(Default)]
pub struct Added {
    pub headers: HeaderMap,
    pub secrets: Vec<Secret>,
}

impl Added {
    /// Later sources win: the key, `headers`, `request.headers`, `request.auth`.
    pub fn new(provider: &SessionProvider, request: &RequestOptions) -> Result<Self, Refusal> {
        let mut added = Self::default();
        if let Some(token) = &provider.bearer_token {
            added.set("apiKey", "authorization", "Bearer ", token)?;
        } else if let Some(key) = &provider.api_key {
            let (name, prefix) = match provider.family {
                Family::OpenAi => ("authorization", "Bearer "),
                Family::Azure => ("api-key", ""),
                Family::Anthropic => ("x-api-key", ""),
            };
            added.set("apiKey", name, prefix, key)?;
        }
        for (setting, headers) in [
            ("headers", &provider.headers),
            ("request.headers", &request.headers),
        ] {
            for (name, value) in headers.iter().flatten() {
                if let Some(value) = value {
                    added.set(setting, name, "", value)?;
                }
            }
        }
        if let Some((name, prefix, value)) = custom_auth(request) {
            added.headers.remove(AUTHORIZATION);
            added.set("request.auth", name, prefix, value)?;
        }
        Ok(added)
    }

    fn set(
        &mut self,
        setting: &'static str,
        name: &str,
        prefix: &str,
        secret: &Secret,
    ) -> Result<(), Refusal> {
        let refuse = |cause: String, fix| Refusal::new(Code::InvalidInput, setting, cause, fix);
        // A bad name is not shown: it may be a whole `Name: secret` line.
        let name = HeaderName::try_from(name.trim()).map_err(|_| {
            refuse(
                format!("A header name in the provider's {setting} is not valid."),
                "Use only letters, digits and hyphens in it.",
            )
        })?;
        let text = secret.expose().trim();
        let mut value = HeaderValue::try_from(format!("{prefix}{text}")).map_err(|_| {
            refuse(
                format!(
                    "The {name} header, from the provider's {setting}, holds a line break or control character."
                ),
                "Put the value on one line.",
            )
        })?;
        value.set_sensitive(true);
        self.secrets.push(text.into());
        // An endpoint echoes a credential without its scheme.
        if let Some((_scheme, credential)) = text.split_once(' ') {
            self.secrets.push(credential.trim().into());
        }
        if !is_per_hop(&name) {
            self.headers.insert(name, value);
        }
        Ok(())
    }
}

/// The name, prefix and value of the header that replaces the key. A blank one does not count, as in OpenClaw.
pub fn custom_auth(request: &RequestOptions) -> Option<(&str, &str, &Secret)> {
    let (name, prefix, value) = match request.auth.as_ref()? {
        RequestAuth::ProviderDefault => return None,
        RequestAuth::AuthorizationBearer { token } => ("authorization", "Bearer ", token),
        RequestAuth::Header {
            header_name,
            value,
            prefix,
        } => (header_name.as_str(), prefix.as_deref().unwrap_or(""), value),
    };
    Secret::present(Some(value)).map(|_| (name, prefix, value))
}
