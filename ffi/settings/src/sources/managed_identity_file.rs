//! A user-assigned identity's ids, authority and certificate, in the JSON file that
//! github.com/Azure/msi-dataplane defines. The file is replaced whenever the certificate is renewed.

use std::fmt::{self, Display};

use aztoken_core::cloud::{Cloud, LookupError};
use aztoken_core::http::Url;
use aztoken_core::source::{self, Certificate};

use super::common::{CoreSource, FetchInputs, ResolvedSource, Resolver};
use crate::catalog::Name;
use crate::cloud::{CloudTable, endpoint_url, retired};
use crate::error::{Error, Result};
use crate::node::{Node, Place};
use crate::redact::is_guid;
use crate::secret::{Secret, SecretBytes};
use crate::syntax;
use crate::value::Value;
use crate::values::{Origin, Values};

/// The key that tells this file from aztoken's own settings, which have its other three.
pub(crate) const ENDPOINT_KEY: &str = "authentication_endpoint";

pub(crate) struct ManagedIdentityFile {
    path: Box<str>,
    /// As the file gave them when the credential was built.
    ids: Ids,
}

impl ResolvedSource for ManagedIdentityFile {
    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        let path = resolver.required(Name::ManagedIdentityFile)?;
        let Contents { ids, endpoint, .. } = Contents::parse(&read(resolver, &path)?, &path)?;
        adopt_ids(resolver.values, &ids, &path)?;
        // `tenant_id` may be a domain name, which would not show that the file's tenant has changed.
        resolver.inputs.note("the file's tenant", Some(&ids.tenant_id));
        adopt_endpoint(resolver, endpoint, &path)?;
        Ok(Self { path, ids })
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        // Entra knows a managed identity's certificate by its issuer, so it needs the chain.
        with(&source::client_certificate(fetch.app, Certificate::Supplied, true))
    }

    fn certificate(&self) -> Option<(source::Material<'_>, Option<&str>)> {
        Some((source::Material::File(&self.path), None))
    }

    fn certificate_in(&self, content: SecretBytes) -> Result<SecretBytes> {
        let Self { path, ids: ours } = self;
        let Contents { ids, certificate, .. } = Contents::parse(&content, path)?;
        if ids.tenant_id.eq_ignore_ascii_case(&ours.tenant_id)
            && ids.client_id.eq_ignore_ascii_case(&ours.client_id)
        {
            return Ok(certificate.to_bytes());
        }
        Err(Error::config(
            format!("this credential is {ours}, but {path} now names {ids}"),
            "put the first identity's file back; to use the other, build a new credential or restart",
        ))
    }
}

struct Ids {
    tenant_id: Box<str>,
    client_id: Box<str>,
}

impl Display for Ids {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "client {:.64} in tenant {:.64}", self.client_id, self.tenant_id)
    }
}

/// The four keys that msi-dataplane requires.
struct Contents {
    ids: Ids,
    endpoint: String,
    /// PEM or a PFX, in base64.
    certificate: Secret,
}

impl Contents {
    fn parse(bytes: &[u8], path: &str) -> Result<Self> {
        let place = Place::whole(path);
        let roots = syntax::parse(bytes, &place)?;
        let root = match &roots[..] {
            [root] if !root.members().is_empty() => root,
            _ => {
                let keys = format!("client_id, tenant_id, client_secret and {ENDPOINT_KEY}");
                let hint = format!("name the identity's JSON file, with {keys}");
                return Err(place.error("it is not one JSON object", hint));
            }
        };
        let ids =
            Ids { tenant_id: id(root, Name::TenantId)?, client_id: id(root, Name::ClientId)? };
        let endpoint = endpoint_url(&root.require(&[ENDPOINT_KEY])?.text()?, ENDPOINT_KEY)
            .map_err(|error| place.error(error.message(), error.hint()))?;
        Ok(Self { ids, endpoint, certificate: root.require(&["client_secret"])?.text()? })
    }
}

/// The file's key for an id is the setting's name, and its value gets the setting's checks.
fn id(root: &Node, name: Name) -> Result<Box<str>> {
    let field = root.require(&[name.setting().name()])?;
    let text = field.text()?;
    Value::parse(name, &text).map_err(|it| field.node.place.error(it.message(), it.hint()))?;
    Ok((*text).into())
}

fn read(resolver: &Resolver<'_, '_>, path: &str) -> Result<SecretBytes> {
    let unreadable = |cause: &dyn Display| {
        let hint = "check managed_identity_file, and that its volume is mounted";
        Error::config(format!("cannot read {path}: {cause}"), hint)
    };
    let file = resolver.answers.file(path.as_ref())?.map_err(|error| unreadable(&error))?;
    if !file.is_regular {
        let message =
            format!("{path} is not a regular file, so it cannot be read for every exchange");
        return Err(Error::config(message, "save it as a file"));
    }
    Ok(file.bytes)
}

/// Fills in the ids. One that is set must be the file's.
fn adopt_ids(values: &mut Values, ids: &Ids, path: &str) -> Result<()> {
    for (name, id) in [(Name::ClientId, &ids.client_id), (Name::TenantId, &ids.tenant_id)] {
        // Only the authority can tell whether a domain name is the file's tenant.
        let comparable = values.text(name).filter(|set| name == Name::ClientId || is_guid(set));
        if let Some(set) = comparable.filter(|set| !set.eq_ignore_ascii_case(id)) {
            return Err(Error::config(
                format!("{} is {set:.64}, but {path} names {ids}", values.spelling(name)),
                "correct or unset it, or name that identity's file",
            ));
        }
        values.fill(name, Some(id), Origin::Implied)?;
    }
    Ok(())
}

/// The endpoint picks the cloud if the settings name none, and must otherwise be in theirs. It
/// becomes the authority, unless `authority_host` has moved that.
fn adopt_endpoint(resolver: &mut Resolver<'_, '_>, endpoint: String, path: &str) -> Result<()> {
    let (values, resolved) = (&mut *resolver.values, &mut *resolver.cloud);
    let host = Url::parse(&endpoint).map_or("", |url| url.authority());
    // A regional endpoint is a cloud's authority with one more label in front.
    let hosts = [host, host.split_once('.').map_or("", |(_, rest)| rest)];
    let lookups = hosts.map(Cloud::by_authority);
    if lookups.contains(&Err(LookupError::Retired)) {
        return Err(retired());
    }
    let owner = lookups.into_iter().find_map(Result::ok);
    if values.origin(Name::Cloud) == Some(Origin::Implied) {
        if let Some(owner) = owner {
            values.set(Name::Cloud, Value::Text(owner.name().into()), Origin::Implied);
            resolved.table = CloudTable::BuiltIn(owner);
        }
    } else {
        let cloud = resolved.cloud();
        let is_in_cloud = cloud.has_authority(&endpoint)
            || hosts.iter().any(|host| cloud.has_authority(host))
            || owner.map_or(resolved.moved_authority.is_some(), |owner| {
                owner.has_authority(cloud.authority_host())
            });
        if !is_in_cloud {
            let (name, theirs) = (cloud.name(), owner.map_or("no known cloud", |it| it.name()));
            return Err(Error::config(
                format!(
                    "{} gives cloud {name}, but the {ENDPOINT_KEY} of {path}, {endpoint:.200}, is in {theirs}",
                    values.spelling(Name::Cloud)
                ),
                "correct or unset the cloud, since the file tells it; for a gateway, set authority_host",
            ));
        }
    }
    if resolved.moved_authority.is_none() && endpoint != resolved.cloud().authority_host() {
        values.set(Name::AuthorityHost, Value::Text(endpoint.as_str().into()), Origin::Implied);
        resolved.moved_authority = Some(endpoint.into());
    }
    Ok(())
}
