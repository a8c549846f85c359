//! One request, from the runtime's token to the endpoint's first reply.

use std::sync::Arc;

use bytes::Bytes;
use http_body_util::{BodyExt, Either, LengthLimitError, Limited};
use hyper::body::{Body, Incoming};
use hyper::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue,
};
use hyper::http::request::Parts;
use hyper::{Method, Request, Response, StatusCode, Uri};
use tokio::sync::Semaphore;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::limits::{IDLE_TIMEOUT, MAX_CONCURRENT_REQUESTS, MAX_REQUEST_BYTES};
use super::ollama_reply::OllamaReply;
use super::path::{to_ollama_chat, upstream_url};
use super::reply::{self, Reply, UpstreamFailure};
use super::request_body::RequestBody;
use super::route::{Routes, Upstream};
use super::stream;
use super::tasks::Tasks;
use crate::error::Code;
use crate::provider::{Dialect, Target, is_per_hop};

pub struct Forwarder {
    routes: Routes,
    slots: Arc<Semaphore>,
    tasks: Tasks,
}

impl Forwarder {
    pub fn new(routes: Routes, tasks: Tasks) -> Self {
        Self {
            routes,
            slots: Arc::new(Semaphore::new(MAX_CONCURRENT_REQUESTS)),
            tasks,
        }
    }

    /// hyper drops this future when the runtime hangs up, which closes the upstream connection.
    pub async fn answer(&self, request: Request<Incoming>) -> Reply {
        let Some((upstream, attempt)) = self.admit(&request) else {
            return reply::not_admitted();
        };
        let forwarding = self.forward(request, &upstream, &attempt);
        match attempt.run_until_cancelled(forwarding).await {
            Some(Ok(reply)) => reply,
            Some(Err(failure)) => {
                let reply = if upstream.hides(&failure.error) {
                    reply::without_cause()
                } else {
                    *failure.reply
                };
                upstream.record(Some(failure.error));
                reply
            }
            None => reply::not_admitted(),
        }
    }

    fn admit(&self, request: &Request<Incoming>) -> Option<(Arc<Upstream>, CancellationToken)> {
        let (id, _) = split_route(request.uri())?;
        let authorization = request.headers().get(AUTHORIZATION)?.as_bytes();
        self.routes
            .admit(id, authorization.strip_prefix(b"Bearer ")?)
    }

    async fn forward(
        &self,
        request: Request<Incoming>,
        upstream: &Arc<Upstream>,
        attempt: &CancellationToken,
    ) -> Result<Reply, UpstreamFailure> {
        let slot = self.slots.clone().try_acquire_owned().map_err(|_| {
            UpstreamFailure::refused(
                Code::LimitExceeded,
                format!("{MAX_CONCURRENT_REQUESTS} model requests are already running. Run fewer at once."),
            )
        })?;
        let (head, body) = request.into_parts();
        if body.size_hint().lower() > MAX_REQUEST_BYTES as u64 {
            return Err(UpstreamFailure::too_large());
        }
        let (target, mut translation) = (&upstream.target, None);
        let mut request = outgoing(&head, target)?;
        // The paths below the model call take other bodies.
        let is_model_call = request.url().path().ends_with(&target.operation);
        let body = match upstream.editor().filter(|_| is_model_call) {
            None => RequestBody::from(body),
            Some(editor) => {
                let edited = editor
                    .edit(target.dialect, read_whole(body).await?)
                    .map_err(|error| UpstreamFailure::hopeless(StatusCode::BAD_REQUEST, error))?;
                request.headers_mut().remove(CONTENT_LENGTH);
                if target.dialect == Dialect::Ollama {
                    to_ollama_chat(request.url_mut(), &target.operation);
                    translation = Some(OllamaReply::new(edited.asks_for_stream));
                }
                edited.body.into()
            }
        };
        let sending = upstream.client.send(request, body);
        let response = timeout(IDLE_TIMEOUT, sending)
            .await
            .map_err(|_| UpstreamFailure::hopeless(StatusCode::GATEWAY_TIMEOUT, stream::silence()))?
            .map_err(|error| UpstreamFailure::transport(&error, &upstream.client.first_hop))?;
        if !response.status().is_success() {
            return Err(UpstreamFailure::answered(response, &upstream.target).await);
        }
        upstream.record(None);
        let (mut head, body) = response.into_parts();
        if let Some(translation) = &translation {
            let content_type = HeaderValue::from_static(translation.content_type());
            head.headers.insert(CONTENT_TYPE, content_type);
        }
        let (relay, body) = stream::relay(body, translation);
        let (upstream, attempt) = (upstream.clone(), attempt.clone());
        self.tasks.spawn(async move {
            if let Some(Err(error)) = attempt.run_until_cancelled(relay.run(&upstream)).await {
                upstream.record(Some(error));
            }
            drop(slot);
        });
        let mut reply = Response::new(Either::Left(body));
        *reply.status_mut() = head.status;
        *reply.headers_mut() = reply::passed_headers(&head.headers);
        Ok(reply)
    }
}

/// `collect` would hold the body twice while it joins the frames.
async fn read_whole(body: Incoming) -> Result<Bytes, UpstreamFailure> {
    let mut whole = Vec::with_capacity(body.size_hint().lower() as usize);
    let mut body = Limited::new(body, MAX_REQUEST_BYTES);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| match error.is::<LengthLimitError>() {
            true => UpstreamFailure::too_large(),
            false => UpstreamFailure::refused(
                Code::InvalidInput,
                format!("The request to the BYOK proxy broke off ({error}). Send it again."),
            ),
        })?;
        whole.extend_from_slice(frame.data_ref().map_or(&[], |data| data));
    }
    Ok(whole.into())
}

/// The route's id, and the path and query after it.
fn split_route(uri: &Uri) -> Option<(&str, &str)> {
    let requested = uri.path_and_query()?.as_str().strip_prefix('/')?;
    Some(requested.split_at(requested.find('/')?))
}

/// Without its body.
fn outgoing(head: &Parts, target: &Target) -> Result<reqwest::Request, UpstreamFailure> {
    let url = split_route(&head.uri)
        .filter(|_| head.method == Method::POST)
        .and_then(|(_, requested)| upstream_url(&target.base_url, &target.operation, requested))
        .ok_or_else(|| {
            UpstreamFailure::refused(
                Code::EndpointRefused,
                format!(
                    "The BYOK proxy forwards only POST {}. Use its provider config unchanged.",
                    target.operation
                ),
            )
        })?;
    let mut request = reqwest::Request::new(Method::POST, url);
    *request.headers_mut() = outgoing_headers(&head.headers, target);
    Ok(request)
}

fn outgoing_headers(incoming: &HeaderMap, target: &Target) -> HeaderMap {
    let mut headers: HeaderMap = incoming
        .iter()
        .filter(|(name, _)| *name == CONTENT_LENGTH || !is_per_hop(name))
        .filter(|(name, _)| !matches!(name.as_str(), "authorization" | "api-key" | "x-api-key"))
        .map(|(name, value)| (name.clone(), value.clone()))
        .collect();
    headers.extend(target.headers.clone());
    // A compressed error could be neither classified nor redacted.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    headers
}
