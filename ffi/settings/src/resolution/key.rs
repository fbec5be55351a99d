//! The fingerprints that stand for an identity, in memory and in `cache_dir`.
//!
//! Users' stored files are named by them, so neither what is added nor its order may change.

use aztoken_core::source::SignIn;
use aztoken_core::{Fingerprint, Fingerprinter};

use crate::catalog::Name;
use crate::cloud::ResolvedCloud;
use crate::identity::{Storage, StorageKind};
use crate::key_inputs::KeyInputs;
use crate::source::Source;
use crate::sources::{AnySource, Persistence};
use crate::value::Value;
use crate::values::Values;

/// The identity's fingerprint, and where its tokens are stored.
pub(super) fn fingerprint_and_storage(
    source: Source,
    resolved: &AnySource,
    values: &Values,
    inputs: &KeyInputs<'_>,
    cloud: &ResolvedCloud,
) -> (Fingerprint, Option<Storage>) {
    let mut digest = Fingerprinter::default();
    digest.add(source.name().as_bytes());
    add_values(&mut digest, values);
    inputs.add_to(&mut digest);
    digest.add(cloud.table.packed().as_bytes());
    let without_launcher = digest.clone();
    if let Some(launcher) = resolved.launcher() {
        launcher.add_to(&mut digest);
    }
    let directory = values.text(Name::CacheDir);
    let storage = directory.and_then(|directory| {
        let kind = match resolved.persistence() {
            Persistence::Nothing => return None,
            Persistence::Tokens => StorageKind::Plain,
            Persistence::RenamedTokens => {
                StorageKind::Renamed { former: without_launcher.clone().finish() }
            }
            Persistence::SignIn => StorageKind::SignIn {
                authority: cloud.authority_host().into(),
                client_id: values.text(Name::ClientId)?.into(),
                tenant: values.text(Name::TenantId).unwrap_or(SignIn::ANY_TENANT).into(),
            },
        };
        Some(Storage { directory: directory.into(), identity: digest.clone().finish(), kind })
    });
    (digest.add(directory.unwrap_or_default().as_bytes()).finish(), storage)
}

fn add_values(digest: &mut Fingerprinter, values: &Values) {
    for (name, value, _) in values.iter() {
        if name.setting().is_in_key && value.is_on() {
            digest.add(name.setting().name().as_bytes());
            match value {
                Value::Text(text) => digest.add(text.as_bytes()),
                Value::List(items) => digest.add(items.join("\0").as_bytes()),
                other => digest.add(other.shown(name).as_bytes()),
            };
        }
    }
}
