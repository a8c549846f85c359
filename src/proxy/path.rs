use url::Url;

/// Where a request goes, or `None` to refuse it. `requested` is the path and query after the route's own prefix.
///
/// Only the model call and plain names below it pass, so the key cannot be spent on the provider's other APIs.
/// Nothing is decoded or resolved: a path that servers could read in two ways is refused.
pub fn upstream_url(base_url: &Url, operation: &str, requested: &str) -> Option<Url> {
    let (path, query) = requested.split_once('?').unwrap_or((requested, ""));
    let mut below = path.strip_prefix(operation)?.split('/');
    let is_plain = |segment: &str| {
        let is_plain_byte = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
        !segment.is_empty() && segment.bytes().all(is_plain_byte)
    };
    if below.next() != Some("") || !below.all(is_plain) {
        return None;
    }
    let mut url = base_url.clone();
    url.set_fragment(None);
    url.set_path(&format!("{}{path}", base_url.path().trim_end_matches('/')));
    // What the user configured cannot be overridden.
    let extra = url::form_urlencoded::parse(query.as_bytes())
        .filter(|(name, _)| base_url.query_pairs().all(|(own, _)| own != *name));
    for (name, value) in extra {
        url.query_pairs_mut().append_pair(&name, &value);
    }
    Some(url)
}

/// Ollama's own API is beside its `/v1`.
pub fn to_ollama_chat(url: &mut Url, operation: &str) {
    let base = url.path().strip_suffix(operation).unwrap_or_default();
    url.set_path(&format!(
        "{}/api/chat",
        base.strip_suffix("/v1").unwrap_or(base)
    ));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::seeded;

    fn check(base_url: &str, requested: &str) -> Option<String> {
        upstream_url(&base_url.parse().unwrap(), "/responses", requested).map(String::from)
    }

    #[test]
    fn the_model_call_is_joined_to_the_base_path_and_query() {
        #[rustfmt::skip]
        let table = [
            ("https://h.test", "/responses", "https://h.test/responses"),
            ("https://h.test/a%20b/v1/", "/responses/compact", "https://h.test/a%20b/v1/responses/compact"),
            ("https://h.test/v1?v=1", "/responses?beta=true&v=2", "https://h.test/v1/responses?v=1&beta=true"),
        ];
        for (base_url, requested, expected) in table {
            assert_eq!(check(base_url, requested).as_deref(), Some(expected));
        }
    }

    #[test]
    fn other_and_ambiguous_paths_are_refused() {
        for requested in [
            "",
            "/files",
            "/responses2",
            "/responses/",
            "//responses",
            "/responses/../files",
            "/responses/%2e%2e/files",
            "/responses/..;/files",
            "/responses%2f..",
            "/responses\\..\\files",
        ] {
            assert_eq!(check("https://h.test/v1", requested), None, "{requested}");
        }
    }

    proptest! {
        #![proptest_config(seeded(4096))]

        #[test]
        fn no_request_leaves_the_model_call(tail in r"(/|/a|\.\.|%2e|%2f|\\|\?|#|@|;|\t|é){0,6}") {
            if let Some(url) = check("https://h.test/v1", &format!("/responses{tail}")) {
                let path = url.split('?').next().unwrap();
                prop_assert_eq!(path.trim_end_matches("/a"), "https://h.test/v1/responses");
            }
        }
    }
}
