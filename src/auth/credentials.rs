use serde::Deserialize;
use ts_rs::TS;

use super::{AgentLocation, Auth, CallerProcess, Environment, Token, fingerprint, locate};
use crate::error::{Code, Error, Result};
use crate::flattened::keeping_paths;
use crate::secret::Secret;
use crate::text::present;

/// In order of precedence.
const TOKEN_VARIABLES: [&str; 4] = [
    "OPENCLAW_GITHUB_TOKEN",
    "COPILOT_GITHUB_TOKEN",
    "GH_TOKEN",
    "GITHUB_TOKEN",
];
const UNNAMED_PROFILE: &str = "pi:resolved";

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct ExplicitAuth {
    /// Use the user logged in under `copilotHome`, whatever else is set.
    pub use_logged_in_user: Option<bool>,
    /// Needs `profileId` and `profileVersion`.
    pub git_hub_token: Option<Secret>,
    pub profile_id: Option<String>,
    pub profile_version: Option<String>,
}

#[derive(Clone, Debug, Default, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
#[ts(optional_fields)]
pub struct Credentials {
    #[serde(flatten, deserialize_with = "keeping_paths")]
    pub location: AgentLocation,
    pub auth: Option<ExplicitAuth>,
    /// The auth profile's GitHub token or, for a BYOK model, the endpoint's key.
    pub resolved_api_key: Option<Secret>,
    /// The selected auth profile. Without its key it is an error, never a fall-through.
    pub auth_profile_id: Option<String>,
    pub profile_version: Option<String>,
    /// A data-residency tenant, such as `acme.ghe.com`.
    pub github_domain: Option<String>,
}

pub fn resolve(credentials: &Credentials, process: &CallerProcess) -> Result<Auth> {
    let agent = locate(&credentials.location, process)?;
    let github_domain = tenant(credentials.github_domain.as_deref())?;
    let (source, token) = match pick_token(credentials, &process.env)? {
        Some((source, token)) => (source, Some(token)),
        None => ("the logged-in user".to_owned(), None),
    };
    Ok(Auth {
        agent,
        github_domain,
        source,
        token,
    })
}

fn pick_token(credentials: &Credentials, env: &Environment) -> Result<Option<(String, Token)>> {
    if let Some(explicit) = &credentials.auth {
        if explicit.use_logged_in_user == Some(true) {
            return Ok(None);
        }
        if let Some(secret) = Secret::present(explicit.git_hub_token.as_ref()) {
            let token = explicit_token(secret, explicit, credentials)?;
            return Ok(Some(("auth.gitHubToken".to_owned(), token)));
        }
    }
    let mut variables = TOKEN_VARIABLES
        .into_iter()
        .filter_map(|name| Some((name, present(env.get(name))?)));
    let key = Secret::present(credentials.resolved_api_key.as_ref());
    let picked = match (key, present(credentials.auth_profile_id.as_ref())) {
        (Some(key), Some(id)) => Some((format!("the auth profile \"{id}\""), key, id.to_owned())),
        (None, Some(id)) => {
            return Err(invalid(format!(
                "The auth profile \"{id}\" is selected but has no token. Run `openclaw models auth \
                 login-github-copilot`, or pass its token as resolvedApiKey."
            )));
        }
        // A key that the host merely read from the environment must not jump the variables' order.
        (Some(key), None) if variables.clone().all(|(_, value)| value != key) => {
            Some(("resolvedApiKey".to_owned(), key, UNNAMED_PROFILE.to_owned()))
        }
        (_, None) => variables.next().map(|(name, value)| {
            let source = format!("the {name} environment variable");
            (source, value, format!("env:{name}"))
        }),
    };
    Ok(picked.map(|(source, secret, profile_id)| {
        let token = Token {
            secret: secret.into(),
            profile_id,
            profile_version: fingerprint(secret),
        };
        (source, token)
    }))
}

fn explicit_token(secret: &str, own: &ExplicitAuth, outer: &Credentials) -> Result<Token> {
    let id = present(own.profile_id.as_ref()).or(present(outer.auth_profile_id.as_ref()));
    let version = present(own.profile_version.as_ref()).or(present(outer.profile_version.as_ref()));
    let (id, version) = id.zip(version).ok_or_else(|| {
        invalid(
            "auth.gitHubToken needs auth.profileId and auth.profileVersion, which keep its runtime apart \
             from other tokens'. Set both, and change the version when the token changes.",
        )
    })?;
    Ok(Token {
        secret: secret.into(),
        profile_id: id.to_owned(),
        profile_version: version.to_owned(),
    })
}

/// The token is sent to this domain, so only GitHub's own are accepted.
pub fn tenant(given: Option<&str>) -> Result<Option<String>> {
    let Some(given) = present(given).map(str::to_ascii_lowercase) else {
        return Ok(None);
    };
    let domain = given.trim_start_matches("https://").trim_end_matches('/');
    let is_label = |name: &str| {
        !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    match domain.strip_suffix(".ghe.com") {
        Some(name) if is_label(name) => Ok(Some(domain.to_owned())),
        _ if domain == "github.com" => Ok(None),
        _ => Err(invalid(
            "githubDomain is neither github.com nor a data-residency tenant. Write it as <tenant>.ghe.com.",
        )),
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::new(Code::AuthInvalid, message)
}
