//! A token's life, turned into ordered deadlines once, on receipt.

use crate::Uptime;
use crate::time::jitter_down;

/// Entra's longest-lived tokens last 28 hours. A reply that promises more is not believed.
const LONGEST_LIFE_MILLIS: u32 = 48 * 3_600_000;
/// A token must outlive the call that it is fetched for.
const LONGEST_MARGIN_MILLIS: u32 = 30_000;
const LONGEST_LEASE_MILLIS: u32 = 1000;

/// When a token is due for refresh, stops being served, and expires, in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lifetime {
    refresh_at: Uptime,
    serve_until: Uptime,
    expires_at: Uptime,
}

impl Lifetime {
    /// For a token that was asked for at `sent` and lives `life_millis` from then.
    ///
    /// Refresh is due at half of the life, or at `refresh_in_millis` if that is sooner, and
    /// `random` moves it up to a tenth earlier.
    pub fn new(
        sent: Uptime,
        life_millis: u32,
        refresh_in_millis: Option<u32>,
        random: u32,
    ) -> Self {
        let life = life_millis.min(LONGEST_LIFE_MILLIS);
        let refresh = refresh_in_millis.filter(|&millis| millis > 0).unwrap_or(life).min(life / 2);
        let margin = (life / 10).min(LONGEST_MARGIN_MILLIS);
        Self {
            refresh_at: sent.plus_millis(jitter_down(refresh, 10, random)),
            serve_until: sent.plus_millis(life.saturating_sub(margin)),
            expires_at: sent.plus_millis(life),
        }
    }

    /// From stored deadlines. `None` unless they are in order.
    pub fn restored(refresh_at: Uptime, serve_until: Uptime, expires_at: Uptime) -> Option<Self> {
        (refresh_at <= serve_until && serve_until <= expires_at).then_some(Self {
            refresh_at,
            serve_until,
            expires_at,
        })
    }

    /// When a refresh is due.
    pub const fn refresh_at(&self) -> Uptime {
        self.refresh_at
    }

    /// The first moment at which the token is no longer served.
    pub const fn serve_until(&self) -> Uptime {
        self.serve_until
    }

    /// When the token expires.
    pub const fn expires_at(&self) -> Uptime {
        self.expires_at
    }

    /// Whether the token may be handed to a caller.
    #[inline]
    pub fn is_servable(&self, now: Uptime) -> bool {
        !now.has_reached(self.serve_until)
    }

    /// For how long serving the token is all there is to do. Once a refresh is due, a newer one may
    /// come at any time, so it is at most a second.
    pub fn millis_to_deadline(&self, now: Uptime) -> u32 {
        if now.has_reached(self.refresh_at) {
            now.millis_until(self.serve_until).min(LONGEST_LEASE_MILLIS)
        } else {
            now.millis_until(self.refresh_at)
        }
    }

    /// The same, but at most a second, for a binding that does not hear of a withdrawn token.
    pub fn lease_millis(&self, now: Uptime) -> u32 {
        self.millis_to_deadline(now).min(LONGEST_LEASE_MILLIS)
    }
}
