//! The child's arguments and environment. It inherits only what is named here.

use std::{path::Path, process::Stdio};

use secrecy::ExposeSecret;
use tokio::process::Command;

use crate::auth::{Agent, Auth, Environment, Token};

/// Upper case here; matched in any case, as Windows and proxy variables need.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    // The system.
    "PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "TMP",
    "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA",
    // The keychain and GitHub CLI logins.
    "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GH_CONFIG_DIR",
    // Proxies and trust.
    "HTTP_PROXY", "HTTPS_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
    // The runtime's own settings.
    "COPILOT_API_URL", "COPILOT_DEBUG_GITHUB_API_URL", "COPILOT_OFFLINE", "COPILOT_TELEMETRY_DISABLED", "COPILOT_DISABLE_KEYTAR",
];
const TOKEN_VARIABLE: &str = "COPILOT_SDK_AUTH_TOKEN";

/// Who the process acts as.
#[derive(Clone)]
pub enum Identity {
    GitHub(Auth),
    /// No credential at all: the proxy adds it.
    Byok(Agent),
}

impl Identity {
    pub fn agent(&self) -> &Agent {
        match self {
            Self::GitHub(auth) => &auth.agent,
            Self::Byok(agent) => agent,
        }
    }

    pub fn auth(&self) -> Option<&Auth> {
        match self {
            Self::GitHub(auth) => Some(auth),
            Self::Byok(_) => None,
        }
    }

    pub fn token(&self) -> Option<&Token> {
        self.auth()?.token.as_ref()
    }

    pub fn mode(&self) -> &'static str {
        match (self, self.token()) {
            (Self::Byok(_), _) => "byok",
            (_, Some(_)) => "gitHubToken",
            (_, None) => "useLoggedInUser",
        }
    }
}

pub struct Launch<'a> {
    pub executable: &'a Path,
    pub identity: &'a Identity,
    pub incognito: bool,
    pub env: &'a Environment,
}

impl Launch<'_> {
    pub(super) fn command(&self) -> Command {
        let home = &self.identity.agent().home;
        let mut command = Command::new(self.executable);
        command
            .args(["--headless", "--no-auto-update", "--stdio"])
            .current_dir(home)
            .env_clear()
            .envs(self.env.iter().filter(|(name, _)| {
                INHERITED
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(name))
            }))
            .envs(["NO_PROXY", "no_proxy"].map(|name| (name, self.unproxied_hosts())))
            .env("COPILOT_HOME", home)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        match self.identity {
            // Nothing of a BYOK conversation is GitHub's business.
            Identity::Byok(_) => command
                .arg("--no-auto-login")
                .env("COPILOT_OFFLINE", "true"),
            Identity::GitHub(auth) => command.envs(
                auth.github_domain
                    .iter()
                    .map(|domain| ("COPILOT_GH_HOST", domain)),
            ),
        };
        if let Some(token) = self.identity.token() {
            command
                .args(["--no-auto-login", "--auth-token-env", TOKEN_VARIABLE])
                .env(TOKEN_VARIABLE, token.secret.expose_secret());
        }
        // Its own group, so that Ctrl-C reaches us alone and we can end its turns in order.
        #[cfg(unix)]
        command.process_group(0);
        #[cfg(windows)]
        command.creation_flags(0x0800_0000 /* CREATE_NO_WINDOW */);
        command
    }

    /// The runtime would otherwise send the hop to our loopback proxy through `HTTP_PROXY`.
    fn unproxied_hosts(&self) -> String {
        let configured = self
            .env
            .iter()
            .filter(|(name, hosts)| name.eq_ignore_ascii_case("NO_PROXY") && !hosts.is_empty());
        configured
            .map(|(_, hosts)| hosts.as_str())
            .chain(["127.0.0.1", "localhost", "::1"])
            .collect::<Vec<_>>()
            .join(",")
    }
}
