//! The child's arguments and environment. It inherits only what is named here.

use std::{
    fmt::Display,
    path::{Path, PathBuf},
    process::Stdio,
};

use tokio::{
    io::{AsyncRead, AsyncWrite},
    process::{Child, Command},
};

use super::{files, locate};
use crate::{
    auth::{CallerProcess, Identity},
    error::{Code, Error, Result},
};

/// Upper case here; matched in any case, as Windows and proxy variables need.
#[rustfmt::skip]
const INHERITED: &[&str] = &[
    // The system.
    "PATH", "HOME", "USER", "LOGNAME", "LANG", "LC_ALL", "TZ", "TMPDIR", "TEMP", "TMP",
    "SYSTEMROOT", "WINDIR", "COMSPEC", "PATHEXT", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA",
    // The keychain and GitHub CLI logins.
    "DBUS_SESSION_BUS_ADDRESS", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "GH_CONFIG_DIR",
    // Proxies and trust.
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR",
    // The runtime's own settings.
    "COPILOT_API_URL", "COPILOT_DEBUG_GITHUB_API_URL", "COPILOT_OFFLINE", "COPILOT_TELEMETRY_DISABLED", "COPILOT_DISABLE_KEYTAR",
];
const TOKEN_VARIABLE: &str = "COPILOT_SDK_AUTH_TOKEN";

pub struct Launch<'a> {
    /// The folder from which the runtime's package is looked up.
    pub install_dir: &'a Path,
    pub identity: &'a Identity,
    pub incognito: bool,
    pub process: &'a CallerProcess,
}

/// The pipes to a runtime that has just started.
pub struct Link {
    pub executable: PathBuf,
    pub input: Box<dyn AsyncWrite + Send + Unpin>,
    pub output: Box<dyn AsyncRead + Send + Unpin>,
    /// `None` if the other end is in this process.
    pub child: Option<Child>,
}

pub(super) fn would_not_start(executable: &Path, cause: &dyn Display) -> Error {
    let path = executable.display();
    let fix = "Reinstalling the plugin restores it.";
    Error::new(
        Code::RuntimeFailed,
        format!("The Copilot runtime at {path} would not start: {cause} {fix}"),
    )
}

impl Launch<'_> {
    pub fn spawn(&self) -> Result<Link> {
        let executable = locate(self.install_dir, &self.process.openclaw_dir())?;
        files::prepare_home(&self.identity.agent().home)?;
        let spawned = self.command(&executable).spawn();
        let mut child =
            spawned.map_err(|error| would_not_start(&executable, &format!("{error}.")))?;
        Ok(Link {
            executable,
            input: Box::new(child.stdin.take().expect("the command pipes it")),
            output: Box::new(child.stdout.take().expect("the command pipes it")),
            child: Some(child),
        })
    }

    fn command(&self, executable: &Path) -> Command {
        let home = &self.identity.agent().home;
        let mut command = Command::new(executable);
        command
            .args(["--headless", "--no-auto-update", "--stdio"])
            .current_dir(home)
            .env_clear()
            .envs(self.process.env.iter().filter(|(name, _)| {
                INHERITED
                    .iter()
                    .any(|known| known.eq_ignore_ascii_case(name))
            }))
            .envs(["NO_PROXY", "no_proxy"].map(|name| (name, self.unproxied_hosts())))
            .env("COPILOT_HOME", home)
            // Otherwise it leaves the account's details in the user's own cache folder.
            .env("COPILOT_CACHE_HOME", home.join("cache"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .kill_on_drop(true);
        match self.identity {
            // Offline, so that nothing of a BYOK conversation is sent to GitHub.
            Identity::Byok(_) => command
                .arg("--no-auto-login")
                .env("COPILOT_OFFLINE", "true"),
            Identity::GitHub(auth) => command.envs(
                auth.github_domain
                    .iter()
                    .map(|domain| ("COPILOT_GH_HOST", domain)),
            ),
        };
        // `GH_HOST` goes with the GitHub CLI's login and the token variables. A profile's token is not for that host.
        let token = self.identity.token();
        if token.is_none_or(|token| token.is_from_environment()) {
            command.envs(self.process.env.get_key_value("GH_HOST"));
        }
        if let Some(token) = token {
            command
                .args(["--no-auto-login", "--auth-token-env", TOKEN_VARIABLE])
                .env(TOKEN_VARIABLE, token.secret.expose());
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
            .process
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
