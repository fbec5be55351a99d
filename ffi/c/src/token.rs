//! Tokens. The handle is the cache's own reference count, so a hit allocates nothing.

use std::ffi::c_char;
use std::ptr;
use std::sync::Arc;

use aztoken::Token;
use aztoken::binding::{self, TokenHandle};
use aztoken_engine::IssuedToken;
use aztoken_settings::source::name_with_nul;

use crate::convert::free;

/// An access token. It never changes, and is wiped once neither a handle nor the cache holds it.
pub struct aztoken_token {
    _opaque: (),
}

#[inline]
pub(crate) fn export(token: Token) -> *mut aztoken_token {
    Arc::into_raw(binding::token_handle(token)).cast_mut().cast()
}

/// The token behind a handle, which still owns it.
#[inline]
unsafe fn borrow<'a>(token: *const aztoken_token) -> Option<&'a IssuedToken> {
    token.cast::<TokenHandle>().as_ref().map(|handle| &*handle.0)
}

fn signed(unix_seconds: u64) -> i64 {
    unix_seconds.try_into().unwrap_or(i64::MAX)
}

/// What follows `Bearer ` in an `Authorization` header. It is visible ASCII.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_token_value(token: *const aztoken_token) -> *const c_char {
    borrow(token).map_or(ptr::null(), |token| token.value_with_nul().as_ptr().cast())
}

/// The length of the value, without its NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_token_length(token: *const aztoken_token) -> usize {
    borrow(token).map_or(0, |token| token.value().len())
}

/// When it expires, in Unix seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_token_expires_on(token: *const aztoken_token) -> i64 {
    borrow(token).map_or(0, |token| signed(token.expires_on))
}

/// From when a call starts its refresh, in Unix seconds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_token_refresh_on(token: *const aztoken_token) -> i64 {
    borrow(token).map_or(0, |token| signed(token.refresh_on))
}

/// Where it came from, such as `client_secret`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_token_source(token: *const aztoken_token) -> *const c_char {
    borrow(token).map_or(ptr::null(), |it| name_with_nul(it.source).as_ptr().cast())
}

/// Frees a token. Two calls may give the same pointer: free it once for each.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_token_free(token: *mut aztoken_token) {
    free((!token.is_null()).then(|| Arc::from_raw(token.cast::<TokenHandle>())));
}
