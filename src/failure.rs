//! What a provider's failure means, and whether another try can help.

use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};
use serde_json::Value;

use crate::error::{Code, Error};

/// A longer wait is for the caller to decide on.
pub const MAX_RETRY_WAIT_MS: u64 = 60_000;
const MAX_DETAIL_CHARS: usize = 600;

/// Some providers report an empty account as 400, 403 or 429. Rate-limit messages often link to a billing page,
/// so the word alone is not a sign.
static BILLING: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "insufficient[_ ](quota|balance|credit|funds)",
        "credit balance|(out of|all available|requires more) credits",
        "billing_(error|hard_limit|not_active)|quota_exceeded",
        "key limit exceeded|spending limit",
    ])
});
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    any_of(&[
        "context[_ ](length|window|size|limit|overflow)",
        "(prompt|input) (is )?too long|request_too_large|request exceeds the maximum size",
        "max(imum)?[_ ](prompt[_ ](length|tokens)|context|model length|allowed input length)",
        "(prompt|input) token count|prompt exceeds max|maximum number of (input )?tokens",
        "model token limit|token limit exceeded|too many tokens([^,]|$)|more than max tokens",
        "tokens exceeds the model limit|total tokens.*exceed|reduce the length of the",
        "上下文(过长|超出|长度超)|最大上下文|压缩上下文",
    ])
});

/// An error inside a stream may have a type in place of a status.
const IMPLIED_STATUSES: [(&str, u16); 9] = [
    ("authentication_error", 401),
    ("invalid_api_key", 401),
    ("permission_error", 403),
    ("not_found", 404),
    ("rate_limit", 429),
    ("rate limit", 429),
    ("throttl", 429),
    ("resource_exhausted", 429),
    ("invalid_request_error", 400),
];

fn any_of(patterns: &[&str]) -> Regex {
    let built = RegexBuilder::new(&patterns.join("|"))
        .unicode(false)
        .build();
    built.expect("the patterns are valid")
}

/// Classifies a provider's reply. Without a status, the transport failed or the error came inside a stream.
///
/// OpenClaw reads these messages too. It takes "request", "input" or "prompt" before a provider's words about tokens
/// for an overflow, so no other cause has one of those words.
pub fn classify(status: Option<u16>, body_or_message: &str, retry_after_ms: Option<u64>) -> Error {
    let text = body_or_message.to_lowercase();
    let json = serde_json::from_str(body_or_message).unwrap_or(Value::Null);
    let status = status.or_else(|| status_in(&json));
    let implied = IMPLIED_STATUSES
        .iter()
        .find(|(sign, _)| text.contains(sign))
        .map(|&(_, status)| status);
    let (code, cause, fix) = match status.or(implied) {
        _ if status == Some(402) || BILLING.is_match(text.as_bytes()) => (
            Code::Billing,
            "The provider's quota or credit is used up",
            "Check the account's billing, or use another model.",
        ),
        Some(401 | 403) => (
            Code::AuthRejected,
            "The provider rejected the credential",
            "Check the provider's apiKey or auth profile, and its access to this model.",
        ),
        Some(429) => (
            Code::RateLimited,
            "The provider's rate limit is reached",
            "Wait, or use another model.",
        ),
        _ if status == Some(413) || OVERFLOW.is_match(text.as_bytes()) => (
            Code::ContextOverflow,
            "Context overflow: the prompt is too large for the model",
            "Compact or reset the conversation, and check the model's contextWindow.",
        ),
        None | Some(408 | 409 | 498..) => (
            Code::ProviderUnavailable,
            "The provider is unavailable",
            "Try again, or use another model.",
        ),
        Some(_) => (
            Code::RequestRejected,
            "The provider refused the call",
            "Check the model id, and the provider's baseUrl and api.",
        ),
    };
    let http = status.map_or_else(String::new, |status| format!(" (HTTP {status})"));
    let said = match detail(body_or_message).trim_end_matches('.') {
        "" => String::new(),
        detail => format!(": {detail}"),
    };
    Error {
        code,
        message: format!("{cause}{http}{said}. {fix}"),
        status,
        retry_after_ms,
        retryable: matches!(code, Code::ProviderUnavailable | Code::RateLimited),
    }
}

fn status_in(json: &Value) -> Option<u16> {
    let places = [
        "/error/code",
        "/error/status",
        "/error/status_code",
        "/0/error/code",
        "/code",
    ];
    places.iter().find_map(|place| {
        let field = json.pointer(place)?;
        let number = field.as_u64().or_else(|| field.as_str()?.parse().ok())?;
        (400..600).contains(&number).then_some(number as u16)
    })
}

pub fn is_worth_retrying(error: &Error) -> bool {
    error.retryable
        && error
            .retry_after_ms
            .is_none_or(|wait_ms| wait_ms <= MAX_RETRY_WAIT_MS)
}

/// The provider's own words, on one line.
pub fn detail(body: &str) -> String {
    let json = serde_json::from_str(body).unwrap_or(Value::Null);
    let places = [
        "/error/message",
        "/response/error/message",
        "/0/error/message",
        "/message",
        "/error",
        "/detail",
    ];
    let message = places
        .iter()
        .find_map(|place| json.pointer(place)?.as_str())
        .unwrap_or(body);
    let words = message.split(|c: char| c.is_whitespace() || c.is_control());
    let mut line = words
        .filter(|word| !word.is_empty())
        .flat_map(|word| std::iter::once(' ').chain(word.chars()))
        .skip(1);
    let mut detail: String = line.by_ref().take(MAX_DETAIL_CHARS).collect();
    detail.extend(line.next().map(|_| '…'));
    detail
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn replies_are_classed_by_status_and_wording() {
        #[rustfmt::skip]
        let table = [
            (Some(401), "", Code::AuthRejected),
            (Some(403), "forbidden", Code::AuthRejected),
            (Some(402), "", Code::Billing),
            (Some(429), r#"{"error":{"message":"No.","code":"insufficient_quota"}}"#, Code::Billing),
            (Some(400), "Your credit balance is too low", Code::Billing),
            (Some(429), "Rate limit reached. See example.com/account/billing", Code::RateLimited),
            (Some(429), "Too many tokens for this context window tier", Code::RateLimited),
            (Some(400), r#"{"error":{"code":"context_length_exceeded"}}"#, Code::ContextOverflow),
            (Some(400), "prompt is too long: 210000 tokens > 200000", Code::ContextOverflow),
            (Some(500), "the request exceeds the available context size", Code::ContextOverflow),
            (None, "Too many tokens, please wait before trying again", Code::ProviderUnavailable),
            (None, "ThrottlingException: Too many tokens", Code::RateLimited),
            (Some(413), "", Code::ContextOverflow),
            (Some(400), "Unknown field", Code::RequestRejected),
            (Some(404), "", Code::RequestRejected),
            (Some(408), "", Code::ProviderUnavailable),
            (Some(529), "Overloaded", Code::ProviderUnavailable),
            (None, "connection reset", Code::ProviderUnavailable),
        ];
        for (status, body, code) in table {
            let error = classify(status, body, None);
            assert_eq!((error.code, error.status), (code, status), "{body}");
        }
    }

    #[test]
    fn the_providers_message_is_found_in_each_usual_shape() {
        for body in [
            r#"{"error":{"message":"No such\n model"}}"#,
            r#"[{"error":{"message":"No such model"}}]"#,
            r#"{"message":"No such model","error":"Not Found"}"#,
            r#"{"error":"No such model"}"#,
            r#"{"detail":"No such model"}"#,
            " No such\r\nmodel\n",
        ] {
            assert_eq!(detail(body), "No such model");
        }
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        let whole = "é".repeat(MAX_DETAIL_CHARS);
        assert_eq!(detail(&whole), whole);
        assert_eq!(detail(&format!("{whole}é")), format!("{whole}…"));
    }

    #[test]
    fn only_passing_faults_and_short_waits_are_retried() {
        for (status, wait_ms, expected) in [
            (None, None, true),
            (Some(503), None, true),
            (Some(503), Some(3_600_000), false),
            (Some(429), Some(MAX_RETRY_WAIT_MS), true),
            (Some(429), Some(MAX_RETRY_WAIT_MS + 1), false),
            (Some(429), None, true),
            (Some(402), Some(1), false),
            (Some(401), None, false),
            (Some(400), None, false),
        ] {
            let error = classify(status, "", wait_ms);
            assert_eq!(is_worth_retrying(&error), expected, "{error:?}");
        }
    }
}
