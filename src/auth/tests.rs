use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, from_value, json, to_value};

use super::*;
use crate::error::{Code, Result};
use crate::seeded;

fn check(credentials: Value, env: Value) -> Result<Auth> {
    let process = json!({"env": env, "homeDir": "/home/ada", "cwd": "/srv/app"});
    resolve(
        &from_value(credentials).unwrap(),
        &from_value(process).unwrap(),
    )
}

#[test]
fn the_first_credential_present_wins() {
    let env = json!({"OPENCLAW_GITHUB_TOKEN": " ", "GH_TOKEN": " gh\n", "GITHUB_TOKEN": "github"});
    let with_profile = |auth| json!({"auth": auth, "resolvedApiKey": "key", "authProfileId": "p"});
    #[rustfmt::skip]
    let table = [
        (with_profile(json!({"useLoggedInUser": true, "gitHubToken": "own"})), None),
        (with_profile(json!({"gitHubToken": "own", "profileId": "x", "profileVersion": "1"})), Some(("own", "x"))),
        (with_profile(json!({"useLoggedInUser": false, "gitHubToken": " "})), Some(("key", "p"))),
        (with_profile(Value::Null), Some(("key", "p"))),
        (json!({"resolvedApiKey": "key"}), Some(("key", "pi:resolved"))),
        (json!({"resolvedApiKey": "github"}), Some(("gh", "env:GH_TOKEN"))),
        (json!({"resolvedApiKey": "", "authProfileId": " "}), Some(("gh", "env:GH_TOKEN"))),
    ];
    for (credentials, expected) in table {
        let auth = to_value(crate::api::CopilotAuth::from(
            check(credentials.clone(), env.clone()).unwrap(),
        ))
        .unwrap();
        let picked = auth["gitHubToken"]
            .as_str()
            .zip(auth["authProfileId"].as_str());
        assert_eq!(picked, expected, "{credentials}");
    }
}

#[test]
fn incomplete_credentials_never_fall_through() {
    for credentials in [
        json!({"authProfileId": "github-copilot:work"}),
        json!({"auth": {"gitHubToken": "own", "profileId": "x"}}),
        json!({"auth": {"gitHubToken": "own", "profileVersion": "1"}}),
    ] {
        let error = check(credentials, json!({"GH_TOKEN": "gh"})).unwrap_err();
        assert_eq!(error.code, Code::AuthInvalid);
    }
}

#[test]
fn a_fingerprint_is_the_start_of_the_sha256() {
    assert_eq!(fingerprint("abc"), "sha256:ba7816bf8f01");
}

#[cfg(unix)]
#[test]
fn homes_are_absolute_and_have_one_spelling() {
    #[rustfmt::skip]
    let table = [
        (json!({}), "", "/home/ada/.openclaw/agents/copilot/copilot"),
        (json!({"agentId": " Main "}), "undefined", "/home/ada/.openclaw/agents/main/copilot"),
        (json!({"agentId": "a"}), "~/claw", "/home/ada/claw/.openclaw/agents/a/copilot"),
        (json!({"agentId": "a"}), "state", "/srv/app/state/.openclaw/agents/a/copilot"),
        (json!({"agentDir": "../x/./y/"}), "/other", "/srv/x/y/copilot"),
        (json!({"agentDir": "/x", "copilotHome": "~/shared"}), "", "/home/ada/shared"),
    ];
    for (location, root, expected) in table {
        let auth = check(location, json!({"OPENCLAW_HOME": root})).unwrap();
        assert_eq!(auth.agent.home.as_os_str(), expected);
    }
}

#[test]
fn only_githubs_own_domains_are_accepted() {
    for (given, expected) in [
        ("GitHub.com", Ok(None)),
        (" https://Acme.ghe.com/ ", Ok(Some("acme.ghe.com"))),
        ("api.acme.ghe.com", Err(Code::AuthInvalid)),
        ("evil.test/.ghe.com", Err(Code::AuthInvalid)),
        (".ghe.com", Err(Code::AuthInvalid)),
    ] {
        let auth = check(json!({"githubDomain": given}), json!({}));
        let domain = auth.as_ref().map(|auth| auth.github_domain.as_deref());
        assert_eq!(domain.map_err(|error| error.code), expected);
    }
}

#[test]
fn token_errors_name_the_source_and_kind_but_not_the_value() {
    for (token, kind, is_worth_trying) in [
        ("ghp_s3cret", "(ghp_)", false),
        ("gho_s3cret\nmore", "(gho_)", false),
        ("ghs_s3cret", "(ghs_)", true),
        ("github_pat_s3cret", "(github_pat_)", true),
        ("s3cret", "unknown kind", true),
    ] {
        let auth = check(json!({}), json!({"GITHUB_TOKEN": token})).unwrap();
        assert_eq!(auth.check_token_kind().is_ok(), is_worth_trying);
        let rejection = auth.rejected(&format!("Bad credentials: {token}"));
        assert!(
            rejection
                .message
                .contains("GITHUB_TOKEN environment variable")
        );
        assert!(rejection.message.contains(kind));
        let shown = format!("{auth:?} {:?} {rejection:?}", auth.check_token_kind());
        assert!(!shown.contains("s3cret"), "{shown}");
    }
}

proptest! {
    #![proptest_config(seeded(1024))]

    #[test]
    fn an_agent_has_a_home_of_its_own_or_none(id in r"[aB1_./\\é\-\x00]{1,4}|[ab]{63,66}") {
        if let Ok(auth) = check(json!({"agentId": id}), json!({})) {
            prop_assert!(id.len() <= 64);
            let folder = auth.agent.home.parent().unwrap();
            prop_assert!(folder.parent().unwrap().ends_with(Path::new(".openclaw/agents")));
            prop_assert_eq!(folder.file_name().unwrap().to_str().unwrap(), id.to_lowercase());
        }
    }
}
