//! Checks the arguments of an export, and reports its failure.

use std::ffi::{CStr, c_char, c_void};
use std::mem::MaybeUninit;
use std::slice;

use aztoken::{Error, ErrorKind};

use crate::convert::{boxed, contain};
use crate::error::aztoken_result::*;
use crate::error::{aztoken_error, aztoken_result};

pub(crate) type Checked<T = ()> = Result<T, Failure>;

pub(crate) struct Failure {
    code: aztoken_result,
    error: Option<Error>,
}

impl Failure {
    pub(crate) fn new(code: aztoken_result, message: impl AsRef<str>, hint: &str) -> Self {
        Self { code, error: Some(Error::new(ErrorKind::Config, message, hint)) }
    }

    /// An answer that is no mistake, and so has no error object.
    pub(crate) fn bare(code: aztoken_result) -> Self {
        Self { code, error: None }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { code: error.kind().into(), error: Some(error) }
    }
}

/// Runs an export that can fail, and hands its error to C.
#[inline]
pub(crate) unsafe fn guard(
    error: *mut *mut aztoken_error,
    work: impl FnOnce() -> Checked,
) -> aztoken_result {
    match contain(work) {
        Some(Ok(())) => AZTOKEN_OK,
        failed => report(failed.and_then(Result::err), error),
    }
}

#[cold]
unsafe fn report(failure: Option<Failure>, out: *mut *mut aztoken_error) -> aztoken_result {
    let Failure { code, error } = failure.unwrap_or_else(|| {
        Failure::new(AZTOKEN_INTERNAL, "the call panicked", "this is a bug in aztoken: report it")
    });
    if let Some(error) = error.filter(|_| !out.is_null()) {
        out.write(boxed(aztoken_error::new(code, error)));
    }
    code
}

#[inline]
pub(crate) fn required<T>(argument: Option<T>, name: &str) -> Checked<T> {
    argument.ok_or_else(|| {
        Failure::new(AZTOKEN_NULL_ARGUMENT, format!("{name} is NULL"), "pass a valid pointer")
    })
}

#[inline]
pub(crate) unsafe fn output<'a, T>(out: *mut T, name: &str) -> Checked<&'a mut MaybeUninit<T>> {
    required(out.cast::<MaybeUninit<T>>().as_mut(), name)
}

#[inline]
pub(crate) unsafe fn text<'a>(text: *const c_char, name: &str) -> Checked<&'a str> {
    required((!text.is_null()).then(|| CStr::from_ptr(text)), name)?.to_str().map_err(|error| {
        let message = format!("{name} stops being UTF-8 at byte {}", error.valid_up_to());
        Failure::new(AZTOKEN_INVALID_UTF8, message, "convert it to UTF-8")
    })
}

/// An empty array may be NULL.
pub(crate) unsafe fn array<'a, T>(first: *const T, count: usize, name: &str) -> Checked<&'a [T]> {
    if count == 0 {
        return Ok(&[]);
    }
    required((!first.is_null()).then_some(()), name)?;
    if count > isize::MAX.unsigned_abs() / size_of::<T>() {
        let message = format!("{name} cannot have a length of {count}");
        return Err(Failure::new(AZTOKEN_OUT_OF_RANGE, message, "pass its true length"));
    }
    Ok(slice::from_raw_parts(first, count))
}

/// Copies all of `text` and a NUL, or nothing. Either way, `needed` gets the size of both.
pub(crate) unsafe fn fill(
    text: &str,
    buffer: *mut c_char,
    size: usize,
    needed: *mut usize,
) -> Checked {
    required((size == 0 || !buffer.is_null()).then_some(()), "buffer")?;
    let total = text.len() + 1;
    if !needed.is_null() {
        needed.write(total);
    }
    if size < total {
        let message = format!("the buffer has {size} bytes, and {total} are needed");
        return Err(Failure::new(AZTOKEN_BUFFER_TOO_SMALL, message, "pass a larger buffer"));
    }
    buffer.copy_from_nonoverlapping(text.as_ptr().cast(), text.len());
    buffer.add(text.len()).write(0);
    Ok(())
}

/// Told that no callback will get `userdata` again. That can be after the last handle is freed,
/// since a request may still be running, and on any thread.
pub type aztoken_release_callback = Option<unsafe extern "C" fn(userdata: *mut c_void)>;

/// The caller's pointer for its callbacks.
pub(crate) struct Userdata {
    pub(crate) pointer: *mut c_void,
    pub(crate) release: aztoken_release_callback,
}

// SAFETY: the header says that callbacks run on any thread, several at once.
unsafe impl Send for Userdata {}
// SAFETY: as for `Send`.
unsafe impl Sync for Userdata {}

impl Drop for Userdata {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            // SAFETY: the caller gave this function for this pointer, and it is called once.
            unsafe { release(self.pointer) }
        }
    }
}
