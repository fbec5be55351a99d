//! Challenges, and the auxiliary header.

use std::ffi::{CStr, c_char};

use aztoken::AuxiliaryHeader;

use crate::boundary::{Checked, array, fill, guard, output, required, text};
use crate::convert::boxed;
use crate::credential::aztoken_credential;
use crate::error::{aztoken_error, aztoken_result};
use crate::request::aztoken_request;

/// After a 401, makes the request whose token to retry with, once. It never waits.
///
/// `refused` is the value of the token that `request` gave. `www_authenticate` is the reply's
/// headers of that name, joined with commas. If they hold claims, the new request carries them, and
/// its token replaces the refused one. Otherwise that one is invalidated.
///
/// A `request` without scopes takes its scope and tenant from the challenge, as Key Vault expects.
/// Then `host`, which sent the 401, must be below the resource's host. Each string may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_answer_challenge(
    credential: Option<&aztoken_credential>,
    request: Option<&aztoken_request>,
    refused: *const c_char,
    www_authenticate: *const c_char,
    host: *const c_char,
    out: *mut *mut aztoken_request,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let credential = &required(credential, "credential")?.inner;
        let (request, out) = (required(request, "request")?, output(out, "out")?);
        let optional =
            |it: *const c_char, name| (!it.is_null()).then(|| text(it, name)).transpose();
        let (refused, host) = (optional(refused, "refused")?, optional(host, "host")?);
        // HTTP allows any bytes in a quoted value.
        let header =
            if www_authenticate.is_null() { c"" } else { CStr::from_ptr(www_authenticate) };
        let (header, host) = (header.to_string_lossy(), host.unwrap_or_default());
        let retry = credential.answer_challenge(&request.0, refused, &header, host)?;
        out.write(boxed(aztoken_request(retry)));
        Ok(())
    })
}

/// Writes the value of `x-ms-authorization-auxiliary`: a token for each of `count` tenants, or with
/// 0 for each that `additional_tenants` names. It is "" if there are none, and at most three are
/// allowed. This blocks unless the tokens are cached. `buffer`, `size` and `needed` are as in
/// aztoken_credential_scope_for. The value is a secret.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_credential_auxiliary_header(
    credential: Option<&aztoken_credential>,
    request: Option<&aztoken_request>,
    tenants: *const *const c_char,
    count: usize,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let credential = &required(credential, "credential")?.inner;
        let request = &required(request, "request")?.0;
        let tenants = array(tenants, count, "tenants")?.iter().map(|&it| text(it, "a tenant"));
        let header =
            credential.auxiliary_header(request, &tenants.collect::<Checked<Vec<_>>>()?)?;
        fill(header.as_ref().map_or("", AuxiliaryHeader::value), buffer, size, needed)
    })
}
