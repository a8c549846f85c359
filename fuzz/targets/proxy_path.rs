//! No path that a client asks for leaves the model call, or changes the configured query.
#![no_main]

use libfuzzer_sys::fuzz_target;
use openclaw_copilot::proxy::upstream_url;
use url::Url;

fuzz_target!(|requested: &str| {
    let base = Url::parse("https://model.test/team/v1?version=1").unwrap();
    let Some(url) = upstream_url(&base, "/responses", requested) else {
        return;
    };
    let url = Url::parse(url.as_str()).unwrap();
    let below = url.path().strip_prefix("/team/v1/responses").unwrap();
    assert!(below.is_empty() || below.starts_with('/'));
    assert!(!below.contains(['.', '%', '\\', ';']) && !below.contains("//"));
    assert_eq!((url.origin(), url.fragment()), (base.origin(), None));
    let versions: Vec<_> = url
        .query_pairs()
        .filter(|(name, _)| name == "version")
        .map(|(_, value)| value)
        .collect();
    assert_eq!(versions, ["1"]);
});
