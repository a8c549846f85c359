//! The certificate check. Each hop is held to its own roots and its own name, so a proxy's CA never vouches for
//! an endpoint.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{VerifierBuilderError, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::{self, WebPkiSupportedAlgorithms, aws_lc_rs};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{
    CertificateError, DigitallySignedStruct, Error, OtherError, RootCertStore, SignatureScheme,
};

use super::tls::{Tls, handshake_failed};

#[derive(Debug)]
pub struct Roots {
    standard: Arc<WebPkiServerVerifier>,
    trusted: Vec<CertificateDer<'static>>,
}

impl Roots {
    pub fn new(trusted: Vec<CertificateDer<'static>>) -> Result<Arc<Self>, VerifierBuilderError> {
        let mut roots = RootCertStore::empty();
        roots.add_parsable_certificates(trusted.iter().cloned());
        let provider = Arc::new(aws_lc_rs::default_provider());
        let standard =
            WebPkiServerVerifier::builder_with_provider(roots.into(), provider).build()?;
        Ok(Arc::new(Self { standard, trusted }))
    }

    /// The standard check, plus one thing that Node allows and webpki does not: a server may present the very
    /// certificate that the user trusts, though it is marked as a CA. `openssl req -x509` makes those.
    fn verify(
        &self,
        presented: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self
            .standard
            .verify_server_cert(presented, intermediates, name, ocsp, now)
        {
            // webpki reports this only once the dates have passed its check, so the name is what remains.
            Err(Error::InvalidCertificate(CertificateError::Other(fault)))
                if fault.0.downcast_ref() == Some(&webpki::Error::CaUsedAsEndEntity) =>
            {
                if !self.trusted.contains(presented) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
                verify_server_name(&presented.try_into()?, name)?;
                Ok(ServerCertVerified::assertion())
            }
            verdict => verdict,
        }
    }
}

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
        let verdict = hop
            .roots
            .verify(presented, intermediates, &hop.server_name, ocsp, now);
        verdict.map_err(|fault| OtherError(Arc::new(handshake_failed(hop.peer, &fault))).into())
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
