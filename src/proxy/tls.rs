//! TLS for one hop, from Node's roots or a provider's `tls` block.

use std::fmt::Display;
use std::sync::Arc;

use pkcs8::EncryptedPrivateKeyInfoRef;
use rustls::ClientConfig;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use tokio::sync::OnceCell;
use tokio_rustls::TlsConnector;

use super::Network;
use super::connector::Socket;
use super::verifier::Verifier;
use crate::error::{Code, Error, Result};
use crate::provider::{Secret, TlsOptions};
use crate::text::present;

#[derive(Clone, Copy)]
pub enum Peer {
    Endpoint,
    Proxy,
}

impl Peer {
    fn name_and_setting(self) -> (&'static str, &'static str) {
        match self {
            Self::Endpoint => ("endpoint", "request.tls"),
            Self::Proxy => ("proxy", "request.proxy.tls"),
        }
    }

    fn unusable(self, field: &str, cause: &dyn Display, wanted: &str) -> Error {
        let (_, setting) = self.name_and_setting();
        Error::new(
            Code::TlsFailed,
            format!(
                "The provider's {setting}.{field} cannot be used: {cause}. Set it to {wanted}."
            ),
        )
    }
}

pub struct Trust {
    network: Arc<dyn Network>,
    node_roots: OnceCell<Arc<Verifier>>,
}

pub struct Tls {
    peer: Peer,
    connector: TlsConnector,
    server_name: ServerName<'static>,
}

impl Trust {
    pub fn new(network: Arc<dyn Network>) -> Self {
        Self {
            network,
            node_roots: OnceCell::new(),
        }
    }

    pub async fn tls(&self, peer: Peer, hostname: &str, options: &TlsOptions) -> Result<Tls> {
        let name = present(options.server_name.as_ref()).unwrap_or(hostname);
        let server_name = ServerName::try_from(name.to_owned())
            .map_err(|error| peer.unusable("serverName", &error, "a name on the certificate"))?;
        // As in Node, `ca` replaces the default roots.
        let verifier = match present(options.ca.as_ref()) {
            Some(ca) => Verifier::new(certificates(ca)).map_err(|error| {
                peer.unusable("ca", &error, "the PEM text of a certificate, not a path")
            })?,
            None => self.node_roots().await?,
        };
        let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
            .with_safe_default_protocol_versions()
            .map_err(|error| handshake_failed(peer, &error))?
            .dangerous()
            .with_custom_certificate_verifier(verifier);
        let config = match (
            present(options.cert.as_ref()),
            Secret::present(options.key.as_ref()),
        ) {
            (None, None) => builder.with_no_client_auth(),
            (cert, key) => {
                let key = private_key(peer, key.unwrap_or_default(), options.passphrase.as_ref())?;
                builder
                    .with_client_auth_cert(certificates(cert.unwrap_or_default()), key)
                    .map_err(|error| {
                        peer.unusable("cert", &error, "the PEM text of the key's certificate")
                    })?
            }
        };
        Ok(Tls {
            peer,
            connector: Arc::new(config).into(),
            server_name,
        })
    }

    async fn node_roots(&self) -> Result<Arc<Verifier>> {
        let load = || async {
            let roots = self.network.trusted_roots().await?;
            Verifier::new(roots.iter().flat_map(|pem| certificates(pem)).collect())
                .map_err(|error| handshake_failed(Peer::Endpoint, &error))
        };
        self.node_roots.get_or_try_init(load).await.cloned()
    }
}

impl Tls {
    pub async fn handshake(&self, socket: Socket) -> Result<Socket> {
        match self
            .connector
            .connect(self.server_name.clone(), socket)
            .await
        {
            Ok(socket) => Ok(Box::new(socket)),
            Err(error) => Err(handshake_failed(self.peer, &error)),
        }
    }
}

pub fn handshake_failed(peer: Peer, cause: &dyn Display) -> Error {
    let (name, setting) = peer.name_and_setting();
    Error::new(
        Code::TlsFailed,
        format!(
            "TLS with the {name} failed: {cause}. If a private CA signs its certificate, put that CA in the \
             provider's {setting}.ca or in NODE_EXTRA_CA_CERTS; if it wants a client certificate, set \
             {setting}.cert and {setting}.key."
        ),
    )
}

fn certificates(pem: &str) -> Vec<CertificateDer<'static>> {
    CertificateDer::pem_slice_iter(pem.as_bytes())
        .flatten()
        .collect()
}

/// The parsers' own errors can quote a line of the key, so they are left out.
fn private_key(
    peer: Peer,
    pem: &str,
    passphrase: Option<&Secret>,
) -> Result<PrivateKeyDer<'static>> {
    let decrypt = || {
        let (_, encrypted) = pkcs8::SecretDocument::from_pem(pem).ok()?;
        let info: EncryptedPrivateKeyInfoRef = encrypted.decode_msg().ok()?;
        let key = info.decrypt(Secret::present(passphrase)?).ok()?;
        Some(PrivateKeyDer::Pkcs8(key.as_bytes().to_vec().into()))
    };
    let plain = PrivateKeyDer::from_pem_slice(pem.as_bytes()).ok();
    plain.or_else(decrypt).ok_or_else(|| {
        peer.unusable(
            "key",
            &"it is not a private key, or the passphrase does not open it",
            "the key's PEM text; an encrypted key must be PKCS #8 (`openssl pkcs8 -topk8`)",
        )
    })
}
