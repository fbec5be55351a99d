//! Assertions and signatures that the caller makes.

use std::ffi::{c_char, c_void};
use std::mem;

use aztoken::{AssertionRequest, Error, ErrorKind, Signature};
use zeroize::Zeroizing;

use crate::boundary::{Userdata, array, aztoken_release_callback, guard, required, text};
use crate::convert::{c_string, millis};
use crate::error::{aztoken_error, aztoken_result};
use crate::settings::aztoken_settings;

/// The assertion or signature that a callback fills in. It ends when the callback returns.
#[derive(Default)]
pub struct aztoken_proof {
    bytes: Zeroizing<Vec<u8>>,
    /// A message and a hint.
    explanation: Option<(String, String)>,
}

/// A signature scheme, by its JWT name. Later versions may add more: refuse one that is unknown.
#[repr(u32)]
pub enum aztoken_signature {
    /// RSASSA-PSS with SHA-256 and a 32-byte salt.
    AZTOKEN_SIGNATURE_PS256 = 1,
    /// RSASSA-PKCS1-v1_5 with SHA-256, for AD FS.
    AZTOKEN_SIGNATURE_RS256 = 2,
}

/// Sets `proof` to a fresh JWT for `audience` within `timeout_millis`, and returns AZTOKEN_OK.
/// A code from 1 to 9 fails the fetch with that code, and any other with AZTOKEN_UNAVAILABLE.
pub type aztoken_assertion_callback = Option<
    unsafe extern "C" fn(
        userdata: *mut c_void,
        audience: *const c_char,
        timeout_millis: u32,
        proof: *mut aztoken_proof,
    ) -> u32,
>;

/// Sets `proof` to the signature of `message`, which is not yet hashed. `scheme` is an
/// aztoken_signature. It returns as an aztoken_assertion_callback does.
pub type aztoken_signer_callback = Option<
    unsafe extern "C" fn(
        userdata: *mut c_void,
        scheme: u32,
        message: *const u8,
        length: usize,
        proof: *mut aztoken_proof,
    ) -> u32,
>;

const KINDS: [ErrorKind; 9] = [
    ErrorKind::Config,
    ErrorKind::Rejected,
    ErrorKind::InteractionRequired,
    ErrorKind::Expired,
    ErrorKind::Unavailable,
    ErrorKind::Timeout,
    ErrorKind::Cancelled,
    ErrorKind::Protocol,
    ErrorKind::TooLarge,
];

/// What a callback's result means, unless it is a success.
pub(crate) fn failure_kind(result: u32) -> Option<ErrorKind> {
    let kind = KINDS.into_iter().find(|&kind| aztoken_result::from(kind) as u32 == result);
    (result != aztoken_result::AZTOKEN_OK as u32).then(|| kind.unwrap_or(ErrorKind::Unavailable))
}

/// Runs the callback that errors call `name`, and takes its proof.
fn ask(
    name: &str,
    userdata: &Userdata,
    callback: impl FnOnce(*mut c_void, *mut aztoken_proof) -> u32,
) -> aztoken::Result<Vec<u8>> {
    let mut proof = aztoken_proof::default();
    let result = callback(userdata.pointer, &raw mut proof);
    if let Some(kind) = failure_kind(result) {
        let (message, hint) = proof.explanation.unwrap_or_else(|| {
            let hint = "have it say why with aztoken_proof_explain";
            (format!("the {name} returned {result}"), hint.into())
        });
        return Err(Error::new(kind, message, hint));
    }
    if proof.bytes.is_empty() {
        let hint = "call aztoken_proof_set before returning AZTOKEN_OK";
        return Err(Error::new(ErrorKind::Config, format!("the {name} set no proof"), hint));
    }
    Ok(mem::take(&mut proof.bytes))
}

/// Proves the identity with the JWT that `callback` gives, afresh for every exchange. It may
/// block. Each credential made from these settings has tokens of its own, unless they have a
/// callback key. `release` may be NULL, and is not called if this fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_set_assertion_callback(
    settings: Option<&mut aztoken_settings>,
    callback: aztoken_assertion_callback,
    userdata: *mut c_void,
    release: aztoken_release_callback,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let settings = &mut required(settings, "settings")?.0;
        let callback = required(callback, "callback")?;
        let userdata = Userdata { pointer: userdata, release };
        *settings =
            mem::take(settings).assertion_callback(move |request: &AssertionRequest<'_>| {
                let (audience, timeout) = (c_string(request.audience()), millis(request.timeout()));
                // SAFETY: the caller gave this function for this pointer, which is not yet released.
                let call =
                    |data, proof| unsafe { callback(data, audience.as_ptr(), timeout, proof) };
                String::from_utf8(ask("assertion callback", &userdata, call)?).map_err(|error| {
                    drop(Zeroizing::new(error.into_bytes()));
                    let message = "the assertion callback's proof is not UTF-8";
                    Error::new(ErrorKind::Config, message, "it must give the JWT alone")
                })
            });
        Ok(())
    })
}

/// Signs with a key that is held elsewhere, such as in a TPM. `certificate` or `certificate_file`
/// then holds certificates alone, the leaf first. The rest is as for an assertion callback.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_set_signer(
    settings: Option<&mut aztoken_settings>,
    signer: aztoken_signer_callback,
    userdata: *mut c_void,
    release: aztoken_release_callback,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (settings, signer) =
            (&mut required(settings, "settings")?.0, required(signer, "signer")?);
        let userdata = Userdata { pointer: userdata, release };
        *settings = mem::take(settings).signer(move |scheme, message: &[u8]| {
            let scheme = match scheme {
                Signature::Ps256 => aztoken_signature::AZTOKEN_SIGNATURE_PS256,
                Signature::Rs256 => aztoken_signature::AZTOKEN_SIGNATURE_RS256,
                _ => {
                    let message = format!("the scheme {scheme:?} has no number in C");
                    return Err(Error::new(
                        ErrorKind::Config,
                        message,
                        "report this bug in aztoken",
                    ));
                }
            };
            // SAFETY: the caller gave this function for this pointer, which is not yet released.
            ask("signer", &userdata, |data, proof| unsafe {
                signer(data, scheme as u32, message.as_ptr(), message.len(), proof)
            })
        });
        Ok(())
    })
}

/// Says whose proofs the callbacks give. Credentials with equal settings and an equal key share
/// their tokens, which outlive them. A refresh may call a freed credential's callback, so its
/// `userdata` must stay valid until `release`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_set_callback_key(
    settings: Option<&mut aztoken_settings>,
    key: *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (settings, key) = (&mut required(settings, "settings")?.0, text(key, "key")?);
        *settings = mem::take(settings).callback_key(key);
        Ok(())
    })
}

/// Copies in the JWT, without a NUL, or the signature's raw bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_proof_set(
    proof: Option<&mut aztoken_proof>,
    bytes: *const c_void,
    length: usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let proof = required(proof, "proof")?;
        proof.bytes = array(bytes.cast::<u8>(), length, "bytes")?.to_vec().into();
        Ok(())
    })
}

/// Gives the error its texts, if the callback then fails. Known secrets are struck out of both.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_proof_explain(
    proof: Option<&mut aztoken_proof>,
    message: *const c_char,
    hint: *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let proof = required(proof, "proof")?;
        proof.explanation = Some((text(message, "message")?.into(), text(hint, "hint")?.into()));
        Ok(())
    })
}
