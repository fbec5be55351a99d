//! A source and what is asked of it, checked and hashed once.

use aztoken_core::source::Source;
use aztoken_core::{ClaimsId, Fingerprint, Key, TokenRequest};

use crate::failure::{aztoken_bare_failure, explained, note};
use crate::handle::{self, Handle, checked};
use crate::result::{
    AZTOKEN_BARE_INVALID_ARGUMENT, AZTOKEN_BARE_OUT_OF_ORDER, Checked, aztoken_bare_result,
};
use crate::source::aztoken_bare_source;
use crate::text::{aztoken_bare_text, region};

/// The most scopes in one request.
pub const AZTOKEN_BARE_MAX_SCOPES: usize = 8;

/// The token to get. It names an entry of a cache, and starts flows.
#[repr(C)]
pub struct aztoken_bare_request {
    opaque: [u64; 12],
    opaque_words: [usize; 36],
}

/// What few requests need. Zero it, and set what applies.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct aztoken_bare_options {
    /// A tenant in place of the source's own.
    pub tenant_id: aztoken_bare_text,
    /// The decoded JSON of a claims challenge.
    pub claims: aztoken_bare_text,
    /// A copy of the token that the challenge refused, so that it is not accepted again.
    pub challenged_token: aztoken_bare_text,
    /// Whether the caller handles claims challenges (continuous access evaluation).
    pub enable_cae: bool,
}

pub(crate) struct State {
    source: *const aztoken_bare_source,
    identity: Fingerprint,
    scopes: [&'static str; AZTOKEN_BARE_MAX_SCOPES],
    scope_count: usize,
    /// All but the scopes.
    rest: TokenRequest<'static>,
    pub(crate) key: Key,
    pub(crate) claims: ClaimsId,
}

impl Handle for aztoken_bare_request {
    type State = State;
    const KIND: usize = 0x7A63_5D35;
}

impl State {
    /// Refuses a request whose source has become another, whose tokens its key does not name.
    pub(crate) unsafe fn of(request: *const aztoken_bare_request) -> Checked<&'static Self> {
        let state = &*handle::state(request)?;
        state.source().map(|_| state)
    }

    pub(crate) unsafe fn source(&self) -> Checked<&'static dyn Source> {
        let source = &*handle::state(self.source)?;
        (source.identity == self.identity).then(|| source.source()).ok_or(AZTOKEN_BARE_OUT_OF_ORDER)
    }

    pub(crate) fn request(&self) -> TokenRequest<'_> {
        let mut request = self.rest;
        request.scopes = self.scopes.get(..self.scope_count).unwrap_or_default();
        request
    }
}

/// Asks `source` for `scopes`, usually one: an audience followed by `/.default`. `options` may be
/// NULL. Initialize the request again whenever its source is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_request_init(
    request: *mut aztoken_bare_request,
    source: *const aztoken_bare_source,
    scopes: *const aztoken_bare_text,
    scope_count: usize,
    options: *const aztoken_bare_options,
    failure: *mut aztoken_bare_failure,
) -> aztoken_bare_result {
    explained(failure, |failure| {
        let identity = (*handle::state(source)?).identity;
        let options = if options.is_null() { Default::default() } else { *checked(options)? };
        let mut rest = TokenRequest::new(&[]);
        rest.tenant_id = options.tenant_id.optional()?;
        rest.claims = options.claims.optional()?;
        rest.challenged_token = options.challenged_token.optional()?;
        rest.enable_cae = options.enable_cae;

        let mut texts = [""; AZTOKEN_BARE_MAX_SCOPES];
        let used = texts.get_mut(..scope_count).ok_or(AZTOKEN_BARE_INVALID_ARGUMENT)?;
        for (text, scope) in used.iter_mut().zip(&*region(scopes, scope_count)?) {
            *text = scope.required()?;
        }
        let mut whole = rest;
        whole.scopes = used;
        whole.check().map_err(|it| note(failure, &it))?;
        let (key, claims) = (Key::new(&identity, &whole), ClaimsId::of(rest.claims));
        let state = State { source, identity, scopes: texts, scope_count, rest, key, claims };
        handle::init(request, state).map(drop)
    })
}
