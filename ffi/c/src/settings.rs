//! Settings as a handle, for what one JSON document cannot say.

use std::ffi::c_char;
use std::mem;

use aztoken::Settings;

use crate::boundary::{Failure, array, guard, output, required, text};
use crate::convert::{boxed, free};
use crate::error::{aztoken_error, aztoken_result};

/// Says who a credential is and how it proves that.
pub struct aztoken_settings(pub(crate) Settings);

/// Reads a JSON object whose keys are the settings' names. `{}` sets nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_new(
    settings_json: *const c_char,
    out: *mut *mut aztoken_settings,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (json, out) = (text(settings_json, "settings_json")?, output(out, "out")?);
        out.write(boxed(aztoken_settings(Settings::from_json(json)?)));
        Ok(())
    })
}

/// Sets one by name, from text that needs no JSON escapes. A list has commas between its items.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_set(
    settings: Option<&mut aztoken_settings>,
    name: *const c_char,
    value: *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let settings = &mut required(settings, "settings")?.0;
        *settings = settings.clone().set(text(name, "name")?, text(value, "value")?)?;
        Ok(())
    })
}

/// Stands in for the process's variables, with `count` texts of the form `NAME=value`. The
/// process's own AZTOKEN_ALLOWED_HOSTS still applies.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_set_environment(
    settings: Option<&mut aztoken_settings>,
    variables: *const *const c_char,
    count: usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let settings = &mut required(settings, "settings")?.0;
        let mut pairs = Vec::new();
        for (index, &variable) in array(variables, count, "variables")?.iter().enumerate() {
            let name = format!("variables[{index}]");
            pairs.push(text(variable, &name)?.split_once('=').ok_or_else(|| {
                let message = format!("{name} has no equals sign");
                Failure::new(aztoken_result::AZTOKEN_CONFIG, message, "write NAME=value")
            })?);
        }
        *settings = mem::take(settings).environment(pairs);
        Ok(())
    })
}

/// Stands in for the working directory, from which relative paths count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_settings_set_directory(
    settings: Option<&mut aztoken_settings>,
    directory: *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let settings = &mut required(settings, "settings")?.0;
        let directory = text(directory, "directory")?;
        *settings = mem::take(settings).directory(directory);
        Ok(())
    })
}

/// Frees settings, and wipes their secrets.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_settings_free(settings: Option<Box<aztoken_settings>>) {
    free(settings);
}
