//! Settings from the credential files that other tools already have.

use std::ffi::{c_char, c_void};

use aztoken::Config;

use crate::boundary::{Checked, array, guard, output, text};
use crate::convert::boxed;
use crate::error::{aztoken_error, aztoken_result};
use crate::settings::aztoken_settings;

/// One key of a Kubernetes Secret.
#[repr(C)]
pub struct aztoken_secret_entry {
    /// The key.
    pub name: *const c_char,
    /// Its bytes, no longer in base64.
    pub value: *const c_void,
    /// How many bytes there are.
    pub size: usize,
}

/// Reads the operator's own file or mounted Secret, in any known format, and trusts it. `identity`
/// picks one of several, and may be NULL. Settings that are set on the result override the file.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_from_file(
    path: *const c_char,
    identity: *const c_char,
    out: *mut *mut aztoken_settings,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || read(Config::file(text(path, "path")?), identity, &[], out))
}

/// The same for a tenant's document of `size` bytes. It may give only ids, inline secrets and a
/// built-in cloud, and the `allow_count` sources and settings that `allow` names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_from_data(
    data: *const c_void,
    size: usize,
    identity: *const c_char,
    allow: *const *const c_char,
    allow_count: usize,
    out: *mut *mut aztoken_settings,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let config = Config::data(array(data.cast::<u8>(), size, "data")?);
        read(config, identity, array(allow, allow_count, "allow")?, out)
    })
}

/// The same for the `count` keys of a tenant's Secret, which is trusted as little.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_from_keys(
    keys: *const aztoken_secret_entry,
    count: usize,
    identity: *const c_char,
    allow: *const *const c_char,
    allow_count: usize,
    out: *mut *mut aztoken_settings,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let mut pairs = Vec::new();
        for (index, key) in array(keys, count, "keys")?.iter().enumerate() {
            let name = text(key.name, &format!("keys[{index}].name"))?;
            let value = array(key.value.cast::<u8>(), key.size, &format!("keys[{index}].value"))?;
            pairs.push((name, value));
        }
        read(Config::keys(pairs), identity, array(allow, allow_count, "allow")?, out)
    })
}

unsafe fn read(
    mut config: Config,
    identity: *const c_char,
    allow: &[*const c_char],
    out: *mut *mut aztoken_settings,
) -> Checked {
    let out = output(out, "out")?;
    if !identity.is_null() {
        config = config.identity(text(identity, "identity")?);
    }
    for (index, &name) in allow.iter().enumerate() {
        config = config.allow([text(name, &format!("allow[{index}]"))?]);
    }
    out.write(boxed(aztoken_settings(config.read()?)));
    Ok(())
}
