//! What the files of `cache_dir` may hold.

use super::Oracle;
use crate::accounts::cast::Source;
use crate::accounts::tokens::serials;

impl Oracle {
    /// A process has renamed a whole file into place.
    pub(crate) fn stored(&mut self, process: usize, path: &str, content: &str) {
        let found: Vec<_> = serials(content).collect();
        self.journal.record("write", (process, path, &found));
        if found.len() > 1 {
            self.journal.record("two people signed in", process);
        }
        for serial in found {
            self.check_not_refused(serial);
            let grant = self.issued[serial].grant;
            if path.ends_with(".signin") {
                self.check_refresh_token(path, serial);
                continue;
            }
            let owner = *self.file_owners.entry(path.into()).or_insert(grant.person);
            let is_right = owner == grant.person && grant.key.source != Source::Command;
            let invariant = "a token is stored under the account that answered";
            self.journal.require(is_right, invariant, (path, owner, grant));
        }
    }

    /// For a moment at which no process is doing anything.
    pub(crate) fn check_file_at_rest(&mut self, path: &str, content: &str) {
        for serial in serials(content) {
            if path.ends_with(".signin") {
                self.check_refresh_token(path, serial);
            } else if let Some(sign_out) = self.sign_outs.in_force(&self.issued[serial].grant) {
                // A process that crashed could not take back what it was writing.
                let may = self.last_crash > sign_out.during.start;
                self.journal.require(
                    may,
                    "a sign-out leaves no token behind",
                    (path, serial, sign_out),
                );
            }
        }
    }

    fn check_refresh_token(&mut self, path: &str, serial: usize) {
        let sign_out = self.sign_outs.that_ended(&self.issued[serial].grant);
        let invariant = "no file holds a sign-in that has ended";
        self.journal.require(sign_out.is_none(), invariant, (path, serial, sign_out));
    }
}
