//! Gardener's `WorkloadIdentity`. Its Secrets are read as service principals or as variables.

use super::kubernetes::SecretIndex;
use super::service_principal::IDS;
use crate::config::reader::{Certainty, Reader};
use crate::node::Node;
use crate::{Result, Source};

const TOKEN_FILE: &str = "/var/run/secrets/gardener.cloud/workload-identity/token";

pub(super) fn read(reader: &mut Reader<'_>, object: &Node, _: &SecretIndex) -> Result<()> {
    let config = object.require(&["spec", "targetSystem", "providerConfig"])?;
    reader.choose(Source::WorkloadIdentity, &config, Certainty::Implied);
    reader.document.usual_token_file = Some(TOKEN_FILE);
    reader.note_clouds(&config.node);
    reader.take(&config.node, IDS)
}
