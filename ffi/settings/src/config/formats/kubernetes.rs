//! Kubernetes' Secrets, and the references to them from other objects.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::object_type::{ObjectKind, kind_of};
use crate::Result;
use crate::node::{Kind, Node, objects};

/// Where the Azure Workload Identity webhook has long put the token.
pub(super) const WEBHOOKS_TOKEN_FILE: &str = "/var/run/secrets/azure/tokens/azure-identity-token";

/// An object's name and namespace, as they are written: a placeholder still matches itself.
#[derive(Clone)]
pub(super) struct Address {
    pub(super) name: Option<String>,
    pub(super) namespace: Option<String>,
}

impl Address {
    pub(super) fn at(node: &Node, path: &[&str]) -> Self {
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
    /// `paths` are where an object may hold a reference.
    pub(super) fn among(objects: &[Rc<Node>], paths: &[&[&str]]) -> Self {
        let mut all = HashMap::<_, HashSet<_>>::new();
        for object in objects {
            for path in paths {
                if let Address { name: Some(name), namespace } = Address::wanted_by(object, path) {
                    all.entry(name).or_default().insert(namespace);
                }
            }
        }
        Self(all)
    }

    pub(super) fn include(&self, Address { name, namespace }: &Address) -> bool {
        name.as_ref().and_then(|name| self.0.get(name)).is_some_and(|namespaces| {
            namespace.is_none() || namespaces.contains(namespace) || namespaces.contains(&None)
        })
    }
}

/// A file's Secrets, each under its name alone and under its name with its namespace.
pub(in crate::config) struct SecretIndex(HashMap<(String, Namespace), Vec<Rc<Node>>>);

#[derive(PartialEq, Eq, Hash)]
enum Namespace {
    Any,
    /// A manifest without a namespace goes to whichever one it is applied in.
    Written(Option<String>),
}

impl SecretIndex {
    pub(in crate::config) fn among(roots: &[Rc<Node>]) -> Self {
        let mut all = HashMap::<_, Vec<_>>::new();
        for object in objects(roots) {
            if matches!(kind_of(&object), Ok(Some(ObjectKind::Secret)))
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
pub(super) fn keys(secret: &Node) -> Result<Rc<Node>> {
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
