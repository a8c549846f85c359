//! One rustls configuration for the endpoint and a forward proxy together.

use std::sync::Arc;

use rustls::client::ResolvesClientCert;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::CertificateDer;
use rustls::sign::CertifiedKey;
use rustls::{ClientConfig, SignatureScheme};

use super::trust::{Peer, Tls, handshake_failed};
use super::verifier::Verifier;
use crate::error::{Error, Result};

/// reqwest has one configuration for both hops. `proxy` comes with the name by which reqwest will call it.
pub fn client_config(endpoint: Option<Tls>, proxy: Option<(String, Tls)>) -> Result<ClientConfig> {
    let hops = endpoint.iter().chain(proxy.iter().map(|(_, tls)| tls));
    let identities = Identities(hops.filter_map(|tls| tls.identity.clone()).collect());
    Ok(
        ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| explain(&error))?
            .dangerous()
            .with_custom_certificate_verifier(Arc::new(Verifier::new(endpoint, proxy)))
            .with_client_cert_resolver(Arc::new(identities)),
    )
}

/// The endpoint's client certificate, then the proxy's.
#[derive(Debug)]
struct Identities(Vec<Arc<CertifiedKey>>);

impl ResolvesClientCert for Identities {
    /// rustls does not say which server is asking, only which issuers it accepts.
    fn resolve(&self, issuers: &[&[u8]], _: &[SignatureScheme]) -> Option<Arc<CertifiedKey>> {
        let is_accepted = |certificate: &CertificateDer| {
            webpki::EndEntityCert::try_from(certificate).is_ok_and(|parsed| {
                issuers
                    .iter()
                    .any(|issuer| issuer.ends_with(parsed.issuer()))
            })
        };
        self.0
            .iter()
            .find(|identity| identity.cert.iter().any(is_accepted))
            .or(self.0.first())
            .cloned()
    }

    fn has_certs(&self) -> bool {
        !self.0.is_empty()
    }
}

/// Our verifier knows which hop failed; any other fault is put down to the endpoint.
pub fn explain(fault: &rustls::Error) -> Error {
    match fault {
        rustls::Error::Other(other) => other.0.downcast_ref::<Error>().cloned(),
        _ => None,
    }
    .unwrap_or_else(|| handshake_failed(Peer::Endpoint, fault))
}
