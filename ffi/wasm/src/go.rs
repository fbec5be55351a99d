//! What the Go driver offers. None of these calls blocks, or enters this module.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;

use aztoken_core::{Fingerprint, Now, UnixTime, Uptime};
use aztoken_settings::secret::SecretBytes;
use futures_channel::oneshot;

mod imports {
    #[link(wasm_import_module = "driver")]
    unsafe extern "C" {
        pub(super) safe fn uptime() -> u64;
        pub(super) safe fn wall() -> i64;
        pub(super) safe fn release(id: u64);
        pub(super) fn emit(kind: u32, id: u64, bytes: *const u8, len: usize);
        pub(super) fn keep(name: *const [u8; 32], bytes: *const u8, len: usize);
        pub(super) fn ask(query: u32, bytes: *const u8, len: usize) -> isize;
        pub(super) fn answer(room: *mut u8);
    }
}

/// The numbers of this and of [`Query`] stand in the driver's `imports.go` too.
pub(crate) enum Emitted {
    /// A message of the session.
    Message = 0,
    /// Work to do. The id is the one to finish it with.
    Work = 1,
    /// What `load_key` or `decode_text` gives.
    Outcome = 2,
}

/// A method of [`System`](aztoken_settings::system::System). NUL separates the items of a list.
pub(crate) enum Query {
    Variable = 0,
    Variables = 1,
    IsAbsolute = 2,
    Absolute = 3,
    SplitPaths = 4,
    UtcOffset = 5,
    BootId = 6,
}

/// Something that the driver holds until this is dropped.
pub(crate) struct Handle(pub(crate) u64);

impl Drop for Handle {
    fn drop(&mut self) {
        imports::release(self.0);
    }
}

thread_local! {
    static LAST_WORK: Cell<u64> = const { Cell::new(0) };
    static WORKING: RefCell<BTreeMap<u64, oneshot::Sender<SecretBytes>>> = RefCell::default();
}

pub(crate) fn now() -> Now {
    Now::new(Uptime::from_millis(imports::uptime()), Some(UnixTime::from_millis(imports::wall())))
}

pub(crate) fn emit(kind: Emitted, id: u64, bytes: &[u8]) {
    // SAFETY: the driver only reads these bytes, before it returns.
    unsafe { imports::emit(kind as u32, id, bytes.as_ptr(), bytes.len()) }
}

/// Has the driver keep a record of the backup, or drop it if `record` is empty.
pub(crate) fn keep(name: &Fingerprint, record: &[u8]) {
    // SAFETY: the driver only reads these bytes, before it returns.
    unsafe { imports::keep(name.as_bytes(), record.as_ptr(), record.len()) }
}

pub(crate) fn ask(query: Query, argument: &str) -> Option<String> {
    // SAFETY: the driver only reads these bytes, before it returns.
    let len = unsafe { imports::ask(query as u32, argument.as_ptr(), argument.len()) };
    let mut answer = vec![0; len.try_into().ok()?];
    // SAFETY: the driver writes as many bytes as it has just said.
    unsafe { imports::answer(answer.as_mut_ptr()) };
    String::from_utf8(answer).ok()
}

/// Has the driver do the work that this JSON describes, and yields the JSON of its outcome.
pub(crate) fn begin_work(work: &str) -> oneshot::Receiver<SecretBytes> {
    let (id, (sender, receiver)) = (LAST_WORK.get() + 1, oneshot::channel());
    LAST_WORK.set(id);
    WORKING.with_borrow_mut(|working| working.insert(id, sender));
    emit(Emitted::Work, id, work.as_bytes());
    receiver
}

pub(crate) fn finish_work(id: u64, outcome: SecretBytes) {
    WORKING.with_borrow_mut(|working| working.remove(&id)).map(|sender| sender.send(outcome));
}
