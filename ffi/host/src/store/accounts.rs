//! The content of a sign-in file: who is signed in at one authority with one client id, and which
//! of them a new credential gets.

use std::collections::BTreeMap;

use aztoken_core::json::Value;

use super::envelope::{self, VERSION};
use crate::binding::json::Object;
use crate::principal::Account;
use crate::secret::Secret;

#[derive(Clone)]
pub(crate) struct SignedIn {
    pub(crate) account: Account,
    /// A server need not give one.
    pub(crate) refresh_token: Option<Secret>,
}

/// How often each account has been signed out, by its id.
#[derive(Clone, Default)]
pub(crate) struct SignOuts(BTreeMap<String, u32>);

impl SignOuts {
    /// Whether the account `id` has been signed out since `earlier` was read.
    pub(crate) fn has_new(&self, id: &str, earlier: &Self) -> bool {
        self.0.get(id) > earlier.0.get(id)
    }
}

/// Both maps give an account's id, and keep it after that account has signed out. Its credentials
/// then prompt, and do not get someone else.
#[derive(Default)]
pub(super) struct Accounts {
    signed_in: Vec<SignedIn>,
    /// By each tenant's id or name, in lower case.
    by_tenant: BTreeMap<String, String>,
    /// By the name of a version 1 file. That had a sign-in for each set of settings, and two of them
    /// could be different people's in one tenant.
    by_former_file: BTreeMap<String, String>,
    pub(super) sign_outs: SignOuts,
}

impl Accounts {
    pub(super) fn parse(bytes: &[u8]) -> Option<Self> {
        let file = envelope::open(bytes, VERSION..=VERSION)?;
        let text = |value: Value<'_>| Some(value.as_text()?.to_string());
        let map = |key| {
            let members = file.get(key)?.members();
            members.map(|(name, id)| Some((name.to_string(), text(id)?))).collect::<Option<_>>()
        };
        let signed_in = |it: Value<'_>| {
            let (id, name) = (it.text("id")?.to_string(), it.text("name")?.to_string());
            let refresh_token = envelope::secret(it, "refresh_token");
            Some(SignedIn { account: Account { id, name }, refresh_token })
        };
        let sign_outs = file.get("signed_out")?.members();
        let sign_outs = sign_outs
            .map(|(id, count)| Some((id.to_string(), count.as_integer()?.try_into().ok()?)));
        Some(Self {
            signed_in: file.get("accounts")?.elements().map(signed_in).collect::<Option<_>>()?,
            by_tenant: map("tenants")?,
            by_former_file: map("migrated")?,
            sign_outs: SignOuts(sign_outs.collect::<Option<_>>()?),
        })
    }

    pub(super) fn to_json(&self) -> Secret {
        let account = |SignedIn { account, refresh_token }: &SignedIn| {
            let object = Object::new().with("id", &account.id).with("name", &account.name);
            object.with_known("refresh_token", refresh_token.as_deref())
        };
        let object = |map: &BTreeMap<String, String>| {
            map.iter().fold(Object::new(), |object, (name, id)| object.with(name, id))
        };
        let sign_outs = self
            .sign_outs
            .0
            .iter()
            .fold(Object::new(), |object, (id, count)| object.with(id, *count));
        let file = envelope::begin()
            .with("accounts", &self.signed_in.iter().map(account).collect::<Vec<_>>()[..])
            .with("tenants", object(&self.by_tenant))
            .with("migrated", object(&self.by_former_file))
            .with("signed_out", sign_outs);
        envelope::seal(&file)
    }

    pub(super) fn len(&self) -> usize {
        self.signed_in.len()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Account> {
        self.signed_in.iter().map(|it| &it.account)
    }

    pub(super) fn get(&self, id: &str) -> Option<&SignedIn> {
        self.signed_in.iter().find(|it| it.account.id == id)
    }

    /// The sign-in for a new credential. A new tenant gets one only where there is no choice.
    pub(super) fn choose(&self, former_file: &str, tenant: &str) -> Option<&SignedIn> {
        match (
            self.by_former_file.get(former_file).or(self.by_tenant.get(tenant)),
            &*self.signed_in,
        ) {
            (Some(id), _) => self.get(id),
            (None, [only]) if self.has_tenant(&only.account.id) => Some(only),
            (None, _) => None,
        }
    }

    pub(super) fn has_tenant(&self, id: &str) -> bool {
        self.by_tenant.values().any(|it| it == id)
    }

    pub(super) fn has_migrated(&self, former_file: &str) -> bool {
        self.by_former_file.contains_key(former_file)
    }

    pub(super) fn has_signed_out(&self, id: &str) -> bool {
        self.sign_outs.0.contains_key(id) && self.get(id).is_none()
    }

    pub(super) fn put(&mut self, new: &SignedIn) {
        self.signed_in.retain(|it| it.account.id != new.account.id);
        self.signed_in.push(new.clone());
    }

    pub(super) fn sign_out(&mut self, id: &str) {
        self.signed_in.retain(|it| it.account.id != id);
        let count = self.sign_outs.0.entry(id.into()).or_default();
        *count = count.saturating_add(1);
    }

    /// Gives `tenant` to the account `id`, whoever had it.
    pub(super) fn set_tenant(&mut self, tenant: &str, id: &str) {
        self.by_tenant.insert(tenant.to_ascii_lowercase(), id.into());
    }

    /// The same, unless another account has it.
    pub(super) fn offer_tenant(&mut self, tenant: &str, id: &str) {
        self.by_tenant.entry(tenant.to_ascii_lowercase()).or_insert_with(|| id.into());
    }

    pub(super) fn set_former_file(&mut self, former_file: &str, id: &str) {
        self.by_former_file.insert(former_file.into(), id.into());
    }

    pub(super) fn unset_former_file(&mut self, former_file: &str) {
        self.by_former_file.remove(former_file);
    }

    /// Signs out and returns the accounts that no credential would get any more.
    pub(super) fn remove_displaced(&mut self) -> Vec<Account> {
        let is_used =
            |id: &String| self.has_tenant(id) || self.by_former_file.values().any(|it| it == id);
        let displaced: Vec<_> = self.all().filter(|it| !is_used(&it.id)).cloned().collect();
        displaced.iter().for_each(|account| self.sign_out(&account.id));
        displaced
    }
}
