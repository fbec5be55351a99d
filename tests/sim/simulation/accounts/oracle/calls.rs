//! What a caller may be told.

use aztoken_core::ErrorKind;
use aztoken_settings::Error;

use super::{Issued, Oracle};
use crate::accounts::cast::{Key, Person, Source, Tenant};
use crate::accounts::tokens::serials;
use crate::clock::Millis;
use crate::journal::Moment;

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Call {
    pub credential: usize,
    pub key: Key,
    pub began: Moment,
    pub deadline: Millis,
}

impl Oracle {
    pub(crate) fn called(&mut self, credential: usize, key: Key) -> Call {
        self.journal.record("call", (credential, key));
        let deadline = self.journal.now() + self.credentials[credential].identity.timeout;
        Call { credential, key, began: self.journal.moment(), deadline }
    }

    /// `has_token` says whether the call got one without any wait.
    pub(crate) fn first_polled(&mut self, call: &Call, has_token: bool) {
        let credential = &self.credentials[call.credential];
        let is_held = credential.held.get(&call.key).is_some_and(|&it| self.journal.now() < it);
        if is_held && !self.removals.iter().any(|it| it.process == credential.process) {
            self.journal.record("held token served", call.credential);
            self.journal.require(
                has_token,
                "the first account's valid tokens are still served",
                call,
            );
        }
    }

    pub(crate) fn answered(&mut self, call: &Call, answer: Result<&str, &Error>) {
        match answer {
            Ok(token) => match serials(token).next() {
                Some(serial) => self.served(call, serial),
                None => self.journal.require(false, "no damaged token is served", (call, token)),
            },
            Err(error) => self.failed(call, error),
        }
        let is_in_time = self.journal.now() <= call.deadline;
        self.journal.require(is_in_time, "a call ends by its timeout", call);
    }

    fn served(&mut self, call: &Call, serial: usize) {
        self.journal.record("served", (call.credential, serial));
        let (issued, process) = (self.issued[serial], self.credentials[call.credential].process);
        let (grant, now) = (issued.grant, self.journal.now());
        if grant.process != process {
            self.journal.record("token from another process", serial);
        }
        self.journal.require(
            grant.key == call.key,
            "no other identity's token is served",
            (call, grant),
        );
        self.journal.require(now < grant.expires, "no expired token is served", (call, grant));
        self.check_not_refused(serial);
        self.check_settings(call, &issued);
        self.check_binding(call, &issued);
        self.check_still_signed_in(call, &issued);
        if call.began > self.processes.entry(process).or_default().last_removal {
            // A token that replaces this one may stop being served a little sooner.
            let until = grant.expires - self.life / 3;
            self.credentials[call.credential].held.insert(call.key, until);
        }
    }

    /// For a token that is served or stored.
    pub(super) fn check_not_refused(&mut self, serial: usize) {
        let issued = self.issued[serial];
        let invariant = "another tenant's token is never served or stored";
        self.journal.require(!issued.grant.is_for_other_tenant, invariant, (serial, issued));
        let invariant = "someone else's answer is never served or stored";
        self.journal.require(!issued.is_for_stranger, invariant, (serial, issued));
    }

    /// What the credential was built from says something of who may answer.
    fn check_settings(&mut self, call: &Call, issued: &Issued) {
        let (credential, grant) = (&self.credentials[call.credential], issued.grant);
        let (source, details) = (call.key.source, (call, credential, issued));
        if matches!(source, Source::Az | Source::Command) {
            let invariant = "a program has the variables from when its credential was built";
            self.journal.require(
                grant.is_from_wrapper == credential.uses_wrapper,
                invariant,
                details,
            );
        }
        if source == Source::Az && !credential.uses_wrapper {
            let invariant = "az answers as the account from when its credential was built";
            self.journal.require(grant.person == Some(credential.az_login), invariant, details);
        }
        if source == Source::Command {
            let is_own = grant.process == credential.process && issued.at > credential.built;
            self.journal.require(is_own, "a command's credential shares no token", details);
        }
    }

    /// A sign-in is one account in all tenants, and `forget` lets it become another.
    fn check_binding(&mut self, call: &Call, issued: &Issued) {
        let (is_sign_in, person) = (call.key.source.is_sign_in(), issued.grant.person);
        let is_forgetting = is_sign_in && self.is_forgetting(call.credential);
        let credential = &mut self.credentials[call.credential];
        if is_forgetting || call.began < credential.forgot {
            return;
        }
        let tenants = Tenant::BOTH.into_iter().filter(|&it| is_sign_in || it == call.key.tenant);
        for tenant in tenants {
            let first = std::mem::replace(&mut credential.bound[tenant as usize], person);
            let is_same = first.is_none() || first == person;
            self.journal.require(is_same, "a credential serves one person", (call, first, issued));
        }
    }

    /// The settings are all valid, so a `config` error can only be the refusal of someone else.
    fn failed(&mut self, call: &Call, error: &Error) {
        let message = error.message();
        self.journal.record("failed", (call.credential, message));
        if error.kind() == ErrorKind::Config {
            self.journal.record("refusal that names both", call.credential);
            let names_both = Person::BOTH.iter().all(|it| message.contains(it.name()))
                || Tenant::BOTH.iter().all(|it| message.contains(it.id()));
            self.journal.require(names_both, "a refusal names both", (call, message));
        }
    }
}
