//! The content of a sign-in file: who is signed in at one authority with one client id, and which
//! of them a new credential gets.

use std::collections::BTreeMap;

use aztoken_core::json::Value;

use super::envelope::{self, VERSION};
use crate::binding::json::Object;
use crate::principal::Account;
use crate::secret::Secret;

/// The label for a tenant that has none of its own.
const ANY_TENANT: &str = "*";

#[derive(Clone)]
pub(crate) struct SignIn {
    pub(crate) account: Account,
    /// A server need not give one.
    pub(crate) refresh_token: Option<Secret>,
}

/// How a sign-in that is to be saved came about.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Prompt,
    Refresh,
    /// By the refresh token of a version 1 file.
    Migration,
}

#[derive(Default)]
pub(super) struct Accounts {
    sign_ins: Vec<SignIn>,
    /// Each label's account id. A label is a tenant, `*`, or the name of a migrated file. It
    /// outlasts a sign-out, so that its credentials prompt and do not get someone else.
    labels: BTreeMap<String, String>,
}

/// The labels of one credential.
#[derive(Clone, Copy)]
pub(super) struct Labels<'a> {
    pub(super) tenant: &'a str,
    /// Version 1 had a sign-in for each set of settings, and two could be different people's.
    pub(super) former_file: &'a str,
}

impl Accounts {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let file = envelope::open(bytes, VERSION..=VERSION)?;
        let sign_in = |it: Value<'_>| {
            let (id, name) = (it.text("id")?.to_string(), it.text("name")?.to_string());
            let refresh_token = envelope::secret(it, "refresh_token");
            Some(SignIn { account: Account { id, name }, refresh_token })
        };
        let labels = file.get("labels")?.members();
        Some(Self {
            sign_ins: file.get("accounts")?.elements().map(sign_in).collect::<Option<_>>()?,
            labels: labels
                .map(|(label, id)| Some((label.to_string(), id.as_text()?.to_string())))
                .collect::<Option<_>>()?,
        })
    }

    pub(super) fn to_json(&self) -> Secret {
        let object = |SignIn { account, refresh_token }: &SignIn| {
            let object = Object::new().with("id", &account.id).with("name", &account.name);
            object.with_known("refresh_token", refresh_token.as_deref())
        };
        let accounts: Vec<_> = self.sign_ins.iter().map(object).collect();
        let labels = self.labels.iter().fold(Object::new(), |all, (label, id)| all.with(label, id));
        envelope::seal(
            &envelope::begin().with("accounts", accounts.as_slice()).with("labels", labels),
        )
    }

    pub(super) fn is_empty(&self) -> bool {
        self.sign_ins.is_empty()
    }

    pub(super) fn get(&self, id: &str) -> Option<&SignIn> {
        self.sign_ins.iter().find(|it| it.account.id == id)
    }

    /// The sign-in for a new credential.
    pub(super) fn choose(&self, labels: Labels<'_>) -> Option<&SignIn> {
        let in_order = [labels.former_file, labels.tenant, ANY_TENANT];
        self.get(in_order.into_iter().find_map(|label| self.labels.get(label))?)
    }

    pub(super) fn has_label(&self, label: &str) -> bool {
        self.labels.contains_key(label)
    }

    pub(super) fn has_signed_out(&self, id: &str) -> bool {
        self.get(id).is_none() && self.labels.values().any(|it| it == id)
    }

    /// Adds or renews a sign-in, whose token was from `answering_tenant`. Returns the accounts
    /// that it displaced, which no credential would get any more.
    pub(super) fn put(
        &mut self,
        sign_in: &SignIn,
        origin: Origin,
        labels: Labels<'_>,
        answering_tenant: Option<&str>,
    ) -> Vec<Account> {
        let id = &sign_in.account.id;
        for label in [labels.tenant, ANY_TENANT].into_iter().chain(answering_tenant) {
            let held = self.labels.entry(label.to_ascii_lowercase()).or_insert_with(|| id.clone());
            // Only a person's own act takes a tenant from someone else.
            if origin == Origin::Prompt {
                held.clone_from(id);
            }
        }
        match origin {
            Origin::Migration => _ = self.labels.insert(labels.former_file.into(), id.clone()),
            Origin::Prompt => _ = self.labels.remove(labels.former_file),
            Origin::Refresh => {}
        }
        self.remove(id);
        self.sign_ins.push(sign_in.clone());
        let is_displaced = |it: &mut SignIn| !self.labels.values().any(|id| *id == it.account.id);
        self.sign_ins.extract_if(.., is_displaced).map(|it| it.account).collect()
    }

    pub(super) fn remove(&mut self, id: &str) {
        self.sign_ins.retain(|it| it.account.id != id);
    }
}
