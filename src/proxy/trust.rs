//! The roots, server name and client certificate of one hop, from Node's roots or the hop's own `tls` block.

use std::fmt::Display;
use std::sync::Arc;

use pkcs8::EncryptedPrivateKeyInfoRef;
use rustls::crypto::aws_lc_rs;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::sign::CertifiedKey;
use tokio::sync::OnceCell;
use url::Url;

use super::network::hostname;
use super::roots::Roots;
use crate::api::{Network, promptly};
use crate::error::{Code, Error, Result};
use crate::provider::TlsOptions;
use crate::secret::Secret;
use crate::text::present;

#[derive(Clone, Copy, Debug)]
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

    pub fn unusable(self, field: &str, cause: &dyn Display, wanted: &str) -> Error {
        let (_, setting) = self.name_and_setting();
        Error::new(
            Code::TlsFailed,
            format!(
                "The provider's {setting}.{field} cannot be used: {cause}. Set it to {wanted}."
            ),
        )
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

pub struct Trust {
    network: Arc<dyn Network>,
    node_roots: OnceCell<Arc<Roots>>,
}

/// One hop's settings.
#[derive(Debug)]
pub struct Tls {
    pub peer: Peer,
    pub roots: Arc<Roots>,
    pub server_name: ServerName<'static>,
    pub identity: Option<Arc<CertifiedKey>>,
}

impl Trust {
    pub fn new(network: Arc<dyn Network>) -> Self {
        Self {
            network,
            node_roots: OnceCell::new(),
        }
    }

    /// `None` for plain HTTP.
    pub async fn tls(&self, peer: Peer, url: &Url, options: &TlsOptions) -> Result<Option<Tls>> {
        if url.scheme() != "https" {
            return Ok(None);
        }
        let name = present(options.server_name.as_ref()).unwrap_or(hostname(url));
        let server_name = ServerName::try_from(name.to_owned())
            .map_err(|error| peer.unusable("serverName", &error, "a name on the certificate"))?;
        // As in Node, `ca` replaces the default roots.
        let roots = match present(options.ca.as_ref()) {
            Some(ca) => Roots::new(certificates(ca)).map_err(|error| {
                peer.unusable("ca", &error, "the PEM text of a certificate, not a path")
            })?,
            None => self.node_roots().await?,
        };
        let identity = match (
            present(options.cert.as_ref()),
            Secret::present(options.key.as_ref()),
        ) {
            (None, None) => None,
            (cert, key) => {
                let key = private_key(peer, key.unwrap_or_default(), options.passphrase.as_ref())?;
                let pair = CertifiedKey::from_der(
                    certificates(cert.unwrap_or_default()),
                    key,
                    &aws_lc_rs::default_provider(),
                );
                Some(
                    pair.map_err(|error| {
                        peer.unusable("cert", &error, "the PEM text of the key's certificate")
                    })?
                    .into(),
                )
            }
        };
        Ok(Some(Tls {
            peer,
            roots,
            server_name,
            identity,
        }))
    }

    async fn node_roots(&self) -> Result<Arc<Roots>> {
        let load = || async {
            let roots = promptly(self.network.trusted_roots()).await?;
            Roots::new(roots.iter().flat_map(|pem| certificates(pem)).collect())
                .map_err(|error| handshake_failed(Peer::Endpoint, &error))
        };
        self.node_roots.get_or_try_init(load).await.cloned()
    }
}

impl Tls {
    pub fn dns_name(&self) -> Option<&str> {
        match &self.server_name {
            ServerName::DnsName(name) => Some(name.as_ref()),
            _ => None,
        }
    }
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
