//! The certificate check. Each hop is held to its own roots and its own name, so a proxy's CA never vouches for
//! an endpoint.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, OtherError, SignatureScheme};

use super::trust::{Tls, handshake_failed};

#[derive(Debug)]
pub struct Verifier {
    endpoint: Option<Tls>,
    proxy: Option<(String, Tls)>,
    algorithms: WebPkiSupportedAlgorithms,
}

impl Verifier {
    pub fn new(endpoint: Option<Tls>, proxy: Option<(String, Tls)>) -> Self {
        Self {
            endpoint,
            proxy,
            algorithms: aws_lc_rs::default_provider().signature_verification_algorithms,
        }
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        called: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let proxy = self.proxy.as_ref().filter(|(name, _)| {
            ServerName::try_from(name.as_str()).is_ok_and(|name| name == *called)
        });
        let hop = proxy
            .map(|(_, tls)| tls)
            .or(self.endpoint.as_ref())
            .ok_or(CertificateError::UnknownIssuer)?;
        let outcome = hop
            .roots
            .verify(presented, intermediates, &hop.server_name, ocsp, now);
        outcome.map_err(|fault| OtherError(Arc::new(handshake_failed(hop.peer, &fault))).into())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        crypto::verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
