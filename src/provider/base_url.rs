//! Base URLs: what is refused, and how the forms that people type become the one that the runtime extends.

use url::Url;

use super::Refusal;
use super::address::{Reach, reach_of_host};
use super::api::Api;
use crate::error::Code;

const API_VERSION: &str = "api-version";
/// Compared without case or separators.
const CREDENTIAL_NAMES: [&str; 7] = ["auth", "bearer", "code", "jwt", "pass", "pwd", "sig"];
const CREDENTIAL_ENDINGS: [&str; 10] = [
    "authorization",
    "credential",
    "credentials",
    "key",
    "keyid",
    "passwd",
    "password",
    "secret",
    "signature",
    "token",
];

pub fn missing() -> Refusal {
    Refusal::new(
        Code::ModelUnsupported,
        "baseUrl",
        "The provider has no baseUrl, which Copilot needs for any provider but github-copilot.",
        "Set its baseUrl, such as https://api.example.com/v1.",
    )
}

/// Refusals name the host at most: the rest of a URL can hold a credential.
pub fn check(text: &str, allow_private_network: bool) -> Result<Url, Refusal> {
    let refuse = |cause: &str, fix| Err(Refusal::new(Code::EndpointRefused, "baseUrl", cause, fix));
    let parsed = Url::parse(text.trim()).ok();
    let parsed = parsed.filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some((url, host)) = parsed.as_ref().and_then(|url| Some((url, url.host()?))) else {
        return refuse(
            "The provider's baseUrl is not a valid HTTP(S) URL.",
            "Write it in full, such as https://api.example.com/v1.",
        );
    };
    let move_credential = "Move the credential to the provider's apiKey, headers or request.auth.";
    if !url.username().is_empty() || url.password().is_some() {
        return refuse(
            "The provider's baseUrl holds a user name or password.",
            move_credential,
        );
    }
    if url.query_pairs().any(|(name, _)| is_credential(&name)) {
        return refuse(
            "The provider's baseUrl has a query parameter that is named like a credential.",
            move_credential,
        );
    }
    let opt_in = "Use a public HTTPS endpoint or, if you trust this one, set the provider's \
                  request.allowPrivateNetwork to true.";
    match reach_of_host(&host) {
        Reach::Forbidden => refuse(
            &format!("The endpoint {host} is a link-local or cloud metadata address."),
            "Use another address: no setting admits this one.",
        ),
        _ if allow_private_network => Ok(url.clone()),
        Reach::Private | Reach::FakeIp => refuse(
            &format!("The endpoint {host} is a private or special-use address."),
            opt_in,
        ),
        Reach::Public if url.scheme() == "http" => {
            refuse(&format!("The endpoint {host} uses plain HTTP."), opt_in)
        }
        Reach::Public => Ok(url.clone()),
    }
}

fn is_credential(name: &str) -> bool {
    let mut name = name.to_ascii_lowercase();
    name.retain(|c| c.is_ascii_alphanumeric());
    CREDENTIAL_NAMES.contains(&name.as_str())
        || CREDENTIAL_ENDINGS.iter().any(|end| name.ends_with(end))
}

/// Removes from the path what the runtime appends, and adds what it does not. The query stays, for the proxy.
pub fn normalize(url: &Url, api: Api) -> String {
    let path = url.path().trim_end_matches('/');
    let path = match api {
        Api::Anthropic => without(without(path, "/messages"), "/v1").to_owned(),
        Api::Azure => without_azure_route(path).to_owned(),
        Api::Ollama => {
            let endings = ["/chat/completions", "/v1", "/api/chat", "/api"];
            format!("{}/v1", endings.into_iter().fold(path, without))
        }
        Api::Completions | Api::Responses => {
            let path = without(without(path, "/chat/completions"), "/responses");
            match without(path, "/v1") {
                root if root.len() < path.len() => format!("{root}/v1"),
                _ => path.to_owned(),
            }
        }
    };
    let origin = url.origin().ascii_serialization();
    match url.query().filter(|query| !query.is_empty()) {
        Some(query) => format!("{origin}{path}?{query}"),
        None => format!("{origin}{path}"),
    }
}

/// Returns a dated version, with which the runtime picks Azure's older route. A named one, such as `preview`,
/// exists only under `/openai/v1`, so it stays in the query.
pub fn take_azure_version(url: &mut Url, configured: Option<&str>) -> Option<String> {
    let pairs = url.query_pairs().into_owned();
    let (typed, mut kept): (Vec<_>, Vec<_>) =
        pairs.partition(|(name, _)| name.eq_ignore_ascii_case(API_VERSION));
    let version = configured.or(typed.first().map(|(_, value)| value.as_str()))?;
    let is_dated = version.starts_with(|first: char| first.is_ascii_digit());
    if !is_dated {
        kept.push((API_VERSION.to_owned(), version.to_owned()));
    }
    url.query_pairs_mut().clear().extend_pairs(kept);
    is_dated.then(|| version.to_owned())
}

/// Azure's portal shows whole request URLs, such as `/openai/deployments/NAME/chat/completions`.
fn without_azure_route(path: &str) -> &str {
    match path.to_ascii_lowercase().rfind("/openai/deployments/") {
        Some(start) => &path[..start],
        None => {
            let path = without(without(path, "/chat/completions"), "/responses");
            without(without(path, "/openai/v1"), "/openai")
        }
    }
}

fn without<'a>(path: &'a str, ending: &str) -> &'a str {
    match path.split_at_checked(path.len().saturating_sub(ending.len())) {
        Some((rest, end)) if end.eq_ignore_ascii_case(ending) => rest,
        _ => path,
    }
}
