//! Kubernetes objects: which are identities, and the Secrets that they refer to.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::service_principal::{GARDENERS_TOKEN_FILE, IDS};
use super::{Candidate, Read, cluster_api, crossplane, find_plain, objects};
use crate::config::document::{Certainty, Reader};
use crate::config::node::{Field, Kind, Node};
use crate::{Result, Source};

/// Where the Azure Workload Identity webhook has long put the token.
pub(super) const WEBHOOKS_TOKEN_FILE: &str = "/var/run/secrets/azure/tokens/azure-identity-token";

/// An object's name and namespace, as they are written: a placeholder still matches itself.
#[derive(Clone)]
pub(super) struct Address {
    name: Option<String>,
    namespace: Option<String>,
}

impl Address {
    fn at(node: &Node, path: &[&str]) -> Self {
        let part = |key| match &node.find(&[path, &[key]].concat()).ok()??.node.kind {
            Kind::Text(text) => Some(String::from_utf8_lossy(text).trim().to_owned()),
            _ => None,
        };
        Self { name: part("name"), namespace: part("namespace") }
    }

    /// A reference without a namespace means its object's.
    fn wanted_by(object: &Node, path: &[&str]) -> Self {
        let Self { name, namespace } = Self::at(object, path);
        Self { name, namespace: namespace.or_else(|| Self::at(object, &["metadata"]).namespace) }
    }
}

/// The Secrets that objects refer to: each name, with its namespaces.
pub(super) struct References(HashMap<String, HashSet<Option<String>>>);

impl References {
    pub(super) fn among(objects: &[Rc<Node>]) -> Self {
        let mut all = HashMap::<_, HashSet<_>>::new();
        for object in objects {
            for path in [crossplane::SECRET, cluster_api::SECRET] {
                if let Address { name: Some(name), namespace } = Address::wanted_by(object, path) {
                    all.entry(name).or_default().insert(namespace);
                }
            }
        }
        Self(all)
    }

    fn include(&self, Address { name, namespace }: &Address) -> bool {
        name.as_ref().and_then(|name| self.0.get(name)).is_some_and(|namespaces| {
            namespace.is_none() || namespaces.contains(namespace) || namespaces.contains(&None)
        })
    }
}

pub(super) fn find(object: &Rc<Node>, referenced: &References) -> Result<Vec<Candidate>> {
    let address = Address::at(object, &["metadata"]);
    let Address { name, namespace } = address.clone();
    let group = object.text(&["apiVersion"])?.unwrap_or_default();
    let read: Read = match object.text(&["kind"])?.unwrap_or_default().to_ascii_lowercase().as_str()
    {
        "providerconfig" | "clusterproviderconfig" if group.contains("azure") => crossplane::read,
        "azureclusteridentity" => cluster_api::read,
        "workloadidentity" if group.contains("gardener") => gardeners_identity,
        "secret" if !referenced.include(&address) => {
            let mut found = find_plain(&keys(object)?)?;
            if let [only] = &mut found[..] {
                (only.name, only.namespace) = (name, namespace);
            }
            return Ok(found);
        }
        _ => return Ok(Vec::new()),
    };
    Ok(vec![Candidate { node: object.clone(), holder: None, read, name, namespace }])
}

/// A file's Secrets, each under its name alone and under its name with its namespace.
pub(in crate::config) struct Secrets(HashMap<(String, Namespace), Vec<Rc<Node>>>);

#[derive(PartialEq, Eq, Hash)]
enum Namespace {
    Any,
    /// A manifest without a namespace goes to whichever one it is applied in.
    Written(Option<String>),
}

impl Secrets {
    pub(in crate::config) fn among(roots: &[Rc<Node>]) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for object in objects(roots) {
            let kind = object.text(&["kind"]).ok().flatten().unwrap_or_default();
            if kind.eq_ignore_ascii_case("secret")
                && let Address { name: Some(name), namespace } = Address::at(&object, &["metadata"])
            {
                for namespace in [Namespace::Any, Namespace::Written(namespace)] {
                    all.entry((name.clone(), namespace)).or_default().push(object.clone());
                }
            }
        }
        Self(all)
    }

    /// The keys of the Secret that `object` names at `path`.
    pub(super) fn named_by(&self, object: &Node, path: &[&str]) -> Result<Rc<Node>> {
        let reference = object.require(path)?;
        let Address { name, namespace } = Address::wanted_by(object, path);
        let name = name.unwrap_or_default();
        let namespaces = match namespace {
            Some(_) => vec![Namespace::Written(namespace), Namespace::Written(None)],
            None => vec![Namespace::Any],
        };
        let mut found =
            namespaces.into_iter().filter_map(|it| self.0.get(&(name.clone(), it))).flatten();
        let secret = found.next().ok_or_else(|| {
            reference.error(
                &format!("names the Secret {name:.128}, which is not in the file"),
                "add it as another document, after ---",
            )
        })?;
        match found.find(|other| other != &secret) {
            Some(other) => Err(other.place.error(
                format!("the Secret {name:.128} is there twice, with different content"),
                "keep one",
            )),
            None => keys(secret),
        }
    }
}

/// `stringData` wins over `data`, as it does in Kubernetes.
fn keys(secret: &Node) -> Result<Rc<Node>> {
    let part = |key| {
        Ok::<_, crate::Error>(
            secret.get(key)?.map(|field| field.node.members().to_vec()).unwrap_or_default(),
        )
    };
    let mut members = part("stringData")?;
    let plain: HashSet<_> = members.iter().map(|(key, _)| key.clone()).collect();
    for (key, node) in part("data")?.into_iter().filter(|(key, _)| !plain.contains(key)) {
        if let Kind::Text(encoded) = &node.kind {
            members.push((key, Node::new(node.place.clone(), Kind::Base64(encoded.clone()))));
        }
    }
    Ok(Node::new(secret.place.clone(), Kind::Secret(members)))
}

fn gardeners_identity(reader: &mut Reader<'_>, object: &Node, _: &Secrets) -> Result<()> {
    let config: Field = object.require(&["spec", "targetSystem", "providerConfig"])?;
    reader.choose(Source::WorkloadIdentity, &config, Certainty::Implied);
    reader.document.usual_token_file = Some(GARDENERS_TOKEN_FILE);
    reader.note_clouds(&config.node);
    reader.take(&config.node, IDS)
}
