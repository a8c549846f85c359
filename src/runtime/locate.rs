//! Where the runtime is installed.

use std::{
    env::consts::{ARCH, EXE_SUFFIX, OS},
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use ts_rs::TS;

use crate::error::{Code, Error, Result};

/// Exact, because we speak the wire protocol ourselves. `package.json` pins the same version.
const PACKAGE_VERSION: &str = "1.0.34";

/// The runtime's executable: among the dependencies of `install_dir`, else in OpenClaw's fallback folder.
pub fn locate(install_dir: &Path, openclaw_dir: &Path) -> Result<PathBuf> {
    #[derive(Deserialize)]
    struct Manifest {
        version: String,
    }
    let platform = platform();
    let package = format!("@github/copilot-sdk-{platform}");
    let fallback = openclaw_dir.join("npm-runtime").join("copilot");
    // Linked and pnpm installs keep their dependencies beside the real folder.
    let real_dir = dunce::canonicalize(install_dir).unwrap_or_else(|_| install_dir.into());
    let mut skipped = String::new();
    for folder in real_dir.ancestors().chain([fallback.as_path()]) {
        let root = folder.join("node_modules").join(&package);
        let Some(manifest) = fs::read(root.join("package.json"))
            .ok()
            .and_then(|json| serde_json::from_slice::<Manifest>(&json).ok())
        else {
            continue;
        };
        let executable = root
            .join("prebuilds")
            .join(&platform)
            .join(format!("copilot-runtime{EXE_SUFFIX}"));
        let problem = match manifest.version {
            version if version != PACKAGE_VERSION => format!("it is version {version}"),
            _ if !executable.is_file() => "its executable is missing".into(),
            _ => return Ok(executable),
        };
        tracing::warn!(
            "Skipped the Copilot runtime in {}: {problem}",
            root.display()
        );
        skipped += &format!(" Skipped {}: {problem}.", root.display());
    }
    Err(Error::new(
        Code::SdkMissing,
        format!(
            "COPILOT_SDK_MISSING: the Copilot runtime, {package}@{PACKAGE_VERSION}, is neither among the dependencies of {} nor in {}.{skipped} \
             Reinstall with `openclaw plugins install @openclaw/copilot` or, from a tarball, \
             `openclaw plugins install npm-pack:<tgz> --force --accept-capabilities`.",
            install_dir.display(),
            fallback.join("node_modules").display(),
        ),
    ))
}

fn platform() -> String {
    let os = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        "linux" if cfg!(target_env = "musl") => "linuxmusl",
        other => other,
    };
    let arch = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    format!("{os}-{arch}")
}

#[derive(Serialize, TS)]
pub struct RuntimeFingerprint {
    path: PathBuf,
    fingerprint: String,
}

pub async fn fingerprint(executable: PathBuf) -> Result<RuntimeFingerprint> {
    let path = executable.clone();
    let hashing = tokio::task::spawn_blocking(move || hash_files(&executable));
    match hashing.await.unwrap_or_else(|panic| Err(panic.into())) {
        Ok(fingerprint) => Ok(RuntimeFingerprint { path, fingerprint }),
        Err(error) => {
            let path = path.display();
            let message = format!(
                "Cannot read the runtime's files beside {path}: {error}. Reinstall the plugin."
            );
            Err(Error::new(Code::RuntimeFailed, message))
        }
    }
}

/// Covers the launcher and the library beside it, which holds the runtime's code.
fn hash_files(executable: &Path) -> io::Result<String> {
    let mut files =
        File::open(executable)?.chain(File::open(executable.with_file_name("runtime.node"))?);
    let (mut hash, mut block) = (Sha256::new(), vec![0; 1 << 18]);
    loop {
        match files.read(&mut block)? {
            0 => return Ok(hex::encode(hash.finalize())),
            length => hash.update(&block[..length]),
        }
    }
}
