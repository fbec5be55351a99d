//! A sign-in belongs to one client id and one account, and its sign-out is final.

use std::ops::Range;

use super::{Call, Issued, Oracle, Removal};
use crate::accounts::cast::{Key, Person, SHARED_CLIENTS, Source};
use crate::accounts::tokens::Grant;
use crate::journal::Moment;

#[derive(Default)]
pub(super) struct SignOuts(Vec<SignOut>);

/// One that has run to its end.
#[derive(Clone, Debug)]
pub(super) struct SignOut {
    client: usize,
    person: Person,
    pub(super) during: Range<Moment>,
    /// The person has since answered a prompt that did not begin before it.
    is_undone: bool,
}

impl SignOuts {
    /// Those of the account of `grant`.
    fn of(&self, grant: &Grant) -> impl Iterator<Item = &SignOut> {
        self.0.iter().filter(|it| it.concerns(grant))
    }

    /// The first that keeps the account of `grant` signed out now.
    pub(super) fn in_force(&self, grant: &Grant) -> Option<&SignOut> {
        self.of(grant).find(|it| !it.is_undone)
    }

    /// The one that ended the sign-in of `grant`, even if the person has signed in again.
    pub(super) fn that_ended(&self, grant: &Grant) -> Option<&SignOut> {
        self.of(grant).find(|it| grant.prompted < Some(it.during.start))
    }
}

impl SignOut {
    fn concerns(&self, grant: &Grant) -> bool {
        let source = Source::SignIn { client: self.client };
        grant.key.source == source && grant.person == Some(self.person)
    }

    /// Notes that `grant` is from a sign-in that began too late for this to end it.
    fn undo_by(&mut self, grant: &Grant) {
        self.is_undone |= self.concerns(grant) && grant.prompted > Some(self.during.start);
    }
}

impl Oracle {
    /// A credential that has not been served yet may sign out anyone, so nothing is certain then.
    pub(super) fn signed_out_by(&self, removal: Removal) -> Vec<(usize, Person)> {
        let everyone = |client| Person::BOTH.map(|person| (client, person));
        let Removal::Forget { credential } = removal else {
            let clients = (0..SHARED_CLIENTS).filter(|_| removal == Removal::Clear);
            return clients.flat_map(everyone).collect();
        };
        match self.credentials[credential].identity.source {
            Source::SignIn { client: client @ SHARED_CLIENTS.. } => everyone(client).into(),
            Source::SignIn { client } => {
                self.bound_account(credential).map(|person| (client, person)).into_iter().collect()
            }
            _ => Vec::new(),
        }
    }

    pub(super) fn signed_out(&mut self, client: usize, person: Person, during: Range<Moment>) {
        self.journal.record("sign-out", (client, person));
        let mut sign_out = SignOut { client, person, during, is_undone: false };
        self.issued.iter().for_each(|issued| sign_out.undo_by(&issued.grant));
        self.sign_outs.0.push(sign_out);
    }

    /// A person answered the prompt of `credential`, which led to the grant `serial`.
    pub(crate) fn prompt_answered(&mut self, credential: usize, serial: usize) {
        let grant = self.issued[serial].grant;
        if self.bound_account(credential).is_some_and(|bound| Some(bound) != grant.person) {
            self.journal.record("prompt answered by someone else", serial);
            self.issued[serial].is_for_stranger = true;
        }
        if self.sign_outs.that_ended(&grant).is_some() {
            self.journal.record("prompt answered after its sign-out", serial);
        } else if self.sign_outs.in_force(&grant).is_some() {
            self.journal.record("sign-in after a sign-out", serial);
        }
        self.sign_outs.0.iter_mut().for_each(|sign_out| sign_out.undo_by(&grant));
    }

    /// A request for `key` shows the refresh token of the grant `serial`, which this returns.
    pub(crate) fn refresh_token_shown(&mut self, key: Key, serial: usize) -> Grant {
        let grant = self.issued[serial].grant;
        let invariant = "a sign-in belongs to one client id";
        self.journal.require(grant.key.source == key.source, invariant, (key, grant));
        if self.sign_outs.in_force(&grant).is_some() {
            self.journal.record("refresh after a sign-out", serial);
        }
        grant
    }

    /// After a sign-out, only a token that another credential had in memory may still be served.
    pub(super) fn check_still_signed_in(&mut self, call: &Call, issued: &Issued) {
        let Some(sign_out) = self.sign_outs.in_force(&issued.grant) else { return };
        let (credential, ended) = (&self.credentials[call.credential], sign_out.during.end);
        let was_emptied = (ended..call.began).contains(&credential.built.max(credential.forgot));
        let may = issued.at < ended && !was_emptied;
        self.journal.record("served from memory after a sign-out", call.credential);
        self.journal.require(may, "a sign-out is final", (call, issued, sign_out));
    }

    fn bound_account(&self, credential: usize) -> Option<Person> {
        self.credentials[credential].bound[0].filter(|_| !self.is_forgetting(credential))
    }
}
