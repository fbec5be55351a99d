//! What a client needs to reach Azure ML, Cloud Shell, Service Fabric and Arc, and to federate
//! with a managed identity.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};

use crate::server::Listener;
use crate::state::Shared;
use crate::{Emulator, FederatedCredential, tls};

pub(crate) const AZURE_ML_PATH: &str = "/azure-ml/token";
pub(crate) const CLOUD_SHELL_PATH: &str = "/cloud-shell/oauth2/token";
pub(crate) const SERVICE_FABRIC_PATH: &str = "/service-fabric/identity/oauth2/token";
pub(crate) const ARC_PATH: &str = "/arc/identity/oauth2/token";
pub(crate) const OLD_ARC_PATH: &str = "/old-arc/identity/oauth2/token";

/// The object id of the user who is signed in to Cloud Shell.
pub const CLOUD_SHELL_OBJECT_ID: &str = "0b1ec700-0000-4000-8000-00000000000f";

#[derive(Default)]
pub(crate) struct ArcAgent {
    pub(crate) directory: PathBuf,
    /// The file of each key that is still to be used.
    pub(crate) challenges: HashMap<String, PathBuf>,
}

pub(crate) struct IdentityHosts {
    service_fabric: Listener,
    thumbprint: String,
    arc_directory: PathBuf,
}

impl IdentityHosts {
    pub(crate) fn start(folder: &Path, shared: &Arc<Shared>) -> io::Result<Self> {
        let arc_directory = folder.join("arc-tokens");
        fs::create_dir(&arc_directory)?;
        shared.lock().arc.directory.clone_from(&arc_directory);
        let (config, certificate) = tls::self_signed().map_err(io::Error::other)?;
        let sha1 = digest(&SHA1_FOR_LEGACY_USE_ONLY, &certificate);
        let thumbprint = sha1.as_ref().iter().map(|byte| format!("{byte:02X}")).collect();
        let service_fabric = Listener::start(0, Some(config), shared)?;
        Ok(Self { service_fabric, thumbprint, arc_directory })
    }
}

/// The other managed-identity hosts.
impl Emulator {
    /// Azure ML's endpoint, for `MSI_ENDPOINT`. `MSI_SECRET` is [`IDENTITY_HEADER`](crate::IDENTITY_HEADER).
    pub fn azure_ml_url(&self) -> String {
        self.http_url() + AZURE_ML_PATH
    }

    /// Cloud Shell's endpoint, for `MSI_ENDPOINT`.
    pub fn cloud_shell_url(&self) -> String {
        self.http_url() + CLOUD_SHELL_PATH
    }

    /// Service Fabric's endpoint, for `IDENTITY_ENDPOINT`. Its certificate is self-signed, for another name.
    pub fn service_fabric_url(&self) -> String {
        format!("https://{}{SERVICE_FABRIC_PATH}", self.identity_hosts.service_fabric.address)
    }

    /// The SHA-1 of that certificate, for `IDENTITY_SERVER_THUMBPRINT`.
    pub fn service_fabric_thumbprint(&self) -> &str {
        &self.identity_hosts.thumbprint
    }

    /// Arc's endpoint, for `IDENTITY_ENDPOINT`.
    pub fn arc_url(&self) -> String {
        self.http_url() + ARC_PATH
    }

    /// The same, of an old agent that ignores selectors.
    pub fn old_arc_url(&self) -> String {
        self.http_url() + OLD_ARC_PATH
    }

    /// Where both agents put their challenge files.
    pub fn arc_key_directory(&self) -> &Path {
        &self.identity_hosts.arc_directory
    }
}

impl FederatedCredential {
    /// Trusts the user-assigned identity with this object id, in the cloud of this token-exchange
    /// audience. `None` if no cloud has the audience.
    pub fn for_identity(object_id: &str, audience: &str) -> Option<Self> {
        let host = match audience.strip_prefix(crate::FEDERATED_AUDIENCE)? {
            "" => "login.microsoftonline.com",
            "USGov" => "login.microsoftonline.us",
            "China" => "login.partner.microsoftonline.cn",
            "France" => "login.sovcloud-identity.fr",
            "Germany" => "login.sovcloud-identity.de",
            _ => return None,
        };
        let issuer = format!("https://{host}/{}/v2.0", crate::TENANT_ID);
        Some(Self { issuer, subject: object_id.into(), audience: audience.into() })
    }
}
