//! ARM ids.

use std::ffi::c_char;

use aztoken_settings::ids;

use crate::boundary::{Failure, fill, guard, text};
use crate::error::aztoken_result::AZTOKEN_CONFIG;
use crate::error::{aztoken_error, aztoken_result};

/// Writes one part of an ARM id, or "" if it has none. `part` is `id`, `subscription_id`,
/// `resource_group`, `resource_type`, `name` or `parent`. `buffer`, `size` and `needed` are as in
/// aztoken_credential_scope_for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_id_part(
    id: *const c_char,
    part: *const c_char,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (parts, part) = (ids::parts(ids::parse(text(id, "id")?)?), text(part, "part")?);
        let (_, value) = parts.iter().find(|row| row.0 == part).ok_or_else(|| {
            let hint = format!("name one of {}", parts.each_ref().map(|row| row.0).join(", "));
            Failure::new(AZTOKEN_CONFIG, "an ARM id has no such part", &hint)
        })?;
        fill(value.as_deref().unwrap_or_default(), buffer, size, needed)
    })
}

/// Writes the id of a child. `kind` is a type, such as `namespaces`, or `Namespace/type` for a
/// resource of another provider. `buffer`, `size` and `needed` are as in aztoken_id_part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_id_child(
    id: *const c_char,
    kind: *const c_char,
    name: *const c_char,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let id = ids::parse(text(id, "id")?)?;
        fill(&ids::child(id, text(kind, "kind")?, text(name, "name")?)?, buffer, size, needed)
    })
}

/// Compares two ARM ids without letter case. `contains` gets whether `other` is `id` or lies below
/// it. `equals` and `contains` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_id_compare(
    id: *const c_char,
    other: *const c_char,
    equals: *mut bool,
    contains: *mut bool,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (id, other) = (ids::parse(text(id, "id")?)?, ids::parse(text(other, "other")?)?);
        for (out, answer) in [(equals, id == other), (contains, id.contains(&other))] {
            if !out.is_null() {
                out.write(answer);
            }
        }
        Ok(())
    })
}
