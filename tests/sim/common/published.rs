//! A driver's own table of tokens, from which it serves hits.

use std::sync::Arc;

use aztoken_core::Uptime;
use aztoken_engine::{Action, Credential, IssuedToken, KeyRef, TokenRequest};

/// What the engine has published. Only its actions change it.
#[derive(Default)]
pub struct Published {
    /// Each token, and until when it may be served.
    pub tokens: Vec<(Arc<IssuedToken>, Uptime)>,
    /// How often a binding would have dropped its copies.
    pub withdrawals: u32,
}

impl Published {
    /// Does `action` if it is for this table, and otherwise gives it back.
    pub fn apply(&mut self, action: Action) -> Option<Action> {
        match action {
            Action::Publish(token, until) => {
                self.tokens.retain(|(old, _)| old.key != token.key);
                self.tokens.push((token, until));
            }
            Action::Unpublish(key) => self.tokens.retain(|(old, _)| old.key != key),
            Action::Withdraw => self.withdrawals += 1,
            other => return Some(other),
        }
        None
    }

    /// The token for `request`, if serving it is all there is to do.
    pub fn serve(
        &self,
        credential: &Credential,
        request: &TokenRequest,
        now: Uptime,
    ) -> Option<Arc<IssuedToken>> {
        let asked = request.tenant_id.as_deref();
        credential.confirm_tenant(asked).ok()?;
        let key = KeyRef {
            identity: credential.cache_id(),
            tenant: credential.identity().other_tenant(asked).ok()?,
            scopes: &request.scopes,
            cae: request.enable_cae,
        };
        let (token, until) = self.tokens.iter().find(|(token, _)| key.matches(&token.key))?;
        (request.claims.is_none() && !now.has_reached(*until)).then(|| token.clone())
    }
}
