//! What the runtime is told when a request fails, and the real error that is kept for the turn.

use std::fmt::Display;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use http_body_util::{BodyExt, Either, Full, LengthLimitError, Limited};
use hyper::header::{
    CONTENT_ENCODING, CONTENT_TYPE, HeaderMap, HeaderValue, LOCATION, RETRY_AFTER,
};
use hyper::{Response, StatusCode};
use reqwest::Body;
use serde_json::json;
use tokio::time::timeout;

use super::causes::{causes, root_cause};
use super::limits::MAX_REQUEST_BYTES;
use super::stream::Relayed;
use super::tls;
use crate::error::{Code, Error};
use crate::failure::{classify, is_worth_retrying};
use crate::provider::Target;
use crate::secret::redact;

/// The runtime retries for up to a minute unless this is `false`.
const SHOULD_RETRY: &str = "x-should-retry";
const RETRY_AFTER_MS: &str = "retry-after-ms";
/// Any other header could echo a secret.
const PASSED_HEADERS: [&str; 7] = [
    "apim-request-id",
    "content-encoding",
    "content-type",
    "request-id",
    "retry-after",
    RETRY_AFTER_MS,
    "x-request-id",
];
/// A longer error body is dropped whole, since a cut could split a secret and so hide it from redaction.
const MAX_ERROR_BYTES: usize = 256 << 10;
const ERROR_BODY_TIMEOUT: Duration = Duration::from_secs(5);

pub type Reply = Response<Either<Relayed, Full<Bytes>>>;

pub struct UpstreamFailure {
    pub error: Error,
    pub reply: Box<Reply>,
}

impl UpstreamFailure {
    /// Not 403, for which the runtime replaces the message with advice about its own settings.
    pub fn refused(code: Code, message: String) -> Self {
        Self::hopeless(StatusCode::BAD_REQUEST, Error::new(code, message))
    }

    pub fn too_large() -> Self {
        Self::refused(
            Code::LimitExceeded,
            format!(
                "The model request is larger than {} MiB. Send fewer or smaller images, or compact the \
                 conversation.",
                MAX_REQUEST_BYTES >> 20
            ),
        )
    }

    pub fn hopeless(status: StatusCode, error: Error) -> Self {
        let reply = Box::new(own_reply(status, &error.message, false));
        Self {
            error: error.into_final(),
            reply,
        }
    }

    /// A connection that could not be made is hopeless. One that broke may just have been stale.
    pub fn transport(error: &reqwest::Error, first_hop: &str) -> Self {
        if let Some(own) = causes(error).find_map(|cause| cause.downcast_ref::<Error>()) {
            return Self::hopeless(StatusCode::BAD_GATEWAY, own.clone());
        }
        // Under TLS 1.3 a server turns down our certificate only after the handshake.
        if let Some(fault) = causes(error).find_map(|cause| cause.downcast_ref()) {
            return Self::hopeless(StatusCode::BAD_GATEWAY, tls::explain(fault));
        }
        // The type of this error is private to hyper.
        if let Some(refusal) = causes(error)
            .find(|cause| cause.source().is_none() && cause.to_string().starts_with("tunnel error"))
        {
            return Self::stopped_by_proxy(refusal);
        }
        if error.is_connect() {
            let cause = format!("no connection to {first_hop} ({})", root_cause(error));
            return Self::hopeless(StatusCode::BAD_GATEWAY, classify(None, &cause, None));
        }
        if causes(error).any(|cause| cause.is::<LengthLimitError>()) {
            return Self::too_large();
        }
        let error = classify(None, &root_cause(error).to_string(), None);
        let reply = Box::new(own_reply(StatusCode::BAD_GATEWAY, &error.message, true));
        Self { error, reply }
    }

    /// The runtime gets the endpoint's status and body, because it compacts on an overflow that it recognizes.
    pub async fn answered(response: Response<Body>, target: &Target) -> Self {
        let (head, body) = response.into_parts();
        if head.status.is_redirection() {
            return Self::redirected(head.status, &head.headers, target);
        }
        // Plain HTTP is not tunnelled, so a forward proxy's refusal arrives as the reply.
        if head.status == StatusCode::PROXY_AUTHENTICATION_REQUIRED {
            return Self::stopped_by_proxy(&head.status);
        }
        let mut headers = passed_headers(&head.headers);
        let encoding = headers.remove(CONTENT_ENCODING);
        let body = match encoding.filter(|encoding| encoding != "identity") {
            Some(_) => None,
            None => read_error_body(body).await,
        };
        let text = redact(
            &String::from_utf8_lossy(&body.unwrap_or_default()),
            &target.secrets,
        );
        let wait_ms = retry_after_ms(&headers, SystemTime::now());
        let error = classify(Some(head.status.as_u16()), &text, wait_ms);
        let is_final = head
            .headers
            .get(SHOULD_RETRY)
            .is_some_and(|value| value == "false");
        let error = if is_final { error.into_final() } else { error };
        let should_retry = is_worth_retrying(&error);
        // The runtime retries no 4xx but 429.
        let status = match error.code {
            Code::ProviderUnavailable if head.status.is_client_error() => {
                StatusCode::SERVICE_UNAVAILABLE
            }
            _ => head.status,
        };
        let reply = Box::new(reply(status, headers, text, should_retry));
        Self { error, reply }
    }

    fn stopped_by_proxy(cause: &dyn Display) -> Self {
        let message = format!(
            "The forward proxy would not pass the request on ({cause}). Check the credentials in the proxy's \
             URL, and that its rules allow this host."
        );
        Self::refused(Code::EndpointRefused, message)
    }

    /// The request's body is streamed and cannot be sent twice, and the key must not follow a redirect anyway.
    fn redirected(status: StatusCode, headers: &HeaderMap, target: &Target) -> Self {
        let destination = headers
            .get(LOCATION)
            .and_then(|location| target.base_url.join(location.to_str().ok()?).ok())
            .map(|url| format!(" to {}{}", url.origin().ascii_serialization(), url.path()));
        let message = format!(
            "The endpoint redirected the request{} (HTTP {}), and redirects are not followed. Set the \
             provider's baseUrl to the final address.",
            redact(&destination.unwrap_or_default(), &target.secrets),
            status.as_u16()
        );
        Self::refused(Code::EndpointRefused, message)
    }
}

/// One answer for an unknown route, a wrong token and an idle session, so that none can be told apart.
pub fn not_admitted() -> Reply {
    let message = "The BYOK proxy does not accept this token here and now.";
    own_reply(StatusCode::FORBIDDEN, message, false)
}

/// Ends the model call, and gives the runtime nothing to act on.
pub fn without_cause() -> Reply {
    own_reply(StatusCode::BAD_REQUEST, "The request failed.", false)
}

pub fn passed_headers(upstream: &HeaderMap) -> HeaderMap {
    upstream
        .iter()
        .filter(|(name, _)| PASSED_HEADERS.contains(&name.as_str()))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect()
}

fn own_reply(status: StatusCode, message: &str, should_retry: bool) -> Reply {
    let headers =
        HeaderMap::from_iter([(CONTENT_TYPE, HeaderValue::from_static("application/json"))]);
    let body = json!({ "error": { "message": message } });
    reply(status, headers, body.to_string(), should_retry)
}

fn reply(status: StatusCode, mut headers: HeaderMap, body: String, should_retry: bool) -> Reply {
    if !should_retry {
        headers.insert(SHOULD_RETRY, HeaderValue::from_static("false"));
    }
    let mut reply = Response::new(Either::Right(body.into()));
    *reply.status_mut() = status;
    *reply.headers_mut() = headers;
    reply
}

async fn read_error_body(body: Body) -> Option<Bytes> {
    let reading = Limited::new(body, MAX_ERROR_BYTES).collect();
    Some(
        timeout(ERROR_BODY_TIMEOUT, reading)
            .await
            .ok()?
            .ok()?
            .to_bytes(),
    )
}

pub(super) fn retry_after_ms(headers: &HeaderMap, now: SystemTime) -> Option<u64> {
    let text = |name| headers.get(name)?.to_str().ok();
    let number = |name| {
        text(name)?
            .parse::<f64>()
            .ok()
            .filter(|number| *number >= 0.0)
    };
    let seconds = || {
        number(RETRY_AFTER.as_str()).or_else(|| {
            let date = httpdate::parse_http_date(text(RETRY_AFTER.as_str())?).ok()?;
            Some(date.duration_since(now).unwrap_or_default().as_secs_f64())
        })
    };
    let wait_ms = number(RETRY_AFTER_MS).or_else(|| Some(seconds()? * 1000.0))?;
    Some(wait_ms as u64)
}
