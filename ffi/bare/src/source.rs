//! One constructor for each source. Nothing names them all, so the linker drops the unused.

use core::mem::MaybeUninit;

use aztoken_core::source::{self, App, IdentityEndpoint, IdentityHost, Material, Selector, Source};
use aztoken_core::{Fingerprint, Fingerprinter};

use crate::handle::{self, Handle, checked, fits};
use crate::result::{AZTOKEN_BARE_INVALID_ARGUMENT, Checked, aztoken_bare_result, run};
use crate::text::aztoken_bare_text;

/// An identity and the way to prove it. Its values are judged when a flow starts.
#[repr(C)]
pub struct aztoken_bare_source {
    opaque: [u64; 8],
    opaque_words: [usize; 40],
}

/// Room for any source's value.
type Room = MaybeUninit<[usize; 32]>;

pub(crate) struct State {
    room: Room,
    /// Gives `room` its type back.
    view: fn(*const Room) -> *const dyn Source,
    pub(crate) identity: Fingerprint,
}

impl State {
    pub(crate) unsafe fn source(&self) -> &dyn Source {
        &*(self.view)(&self.room)
    }
}

impl Handle for aztoken_bare_source {
    type State = State;
    const KIND: usize = 0x7A62_93A3;
}

/// `settings` is all that could change the identity.
unsafe fn init<S: Source + 'static>(
    handle: *mut aztoken_bare_source,
    source: S,
    settings: &[&str],
) -> Checked {
    const { assert!(fits::<S, Room>(), "the source has outgrown its storage") };
    let view = |room: *const Room| room.cast::<S>() as *const dyn Source;
    let state = State { room: Room::uninit(), view, identity: fingerprint(settings) };
    (&raw mut (*handle::init(handle, state)?).room).cast::<S>().write(source);
    Ok(())
}

#[inline(never)]
fn fingerprint(settings: &[&str]) -> Fingerprint {
    let mut digest = Fingerprinter::default();
    settings.iter().fold(&mut digest, |digest, value| digest.add(value.as_bytes())).finish()
}

/// An app registration.
#[repr(C)]
pub struct aztoken_bare_app {
    /// The authority's URL, such as a cloud's.
    pub authority: aztoken_bare_text,
    /// The directory (tenant) id.
    pub tenant_id: aztoken_bare_text,
    /// The application (client) id.
    pub client_id: aztoken_bare_text,
}

/// How a secret or an assertion is given.
pub type aztoken_bare_material = u32;
/// The text is the value.
pub const AZTOKEN_BARE_MATERIAL_VALUE: aztoken_bare_material = 1;
/// The text is a name. Each exchange asks for the value with `AZTOKEN_BARE_STEP_READ_FILE`.
pub const AZTOKEN_BARE_MATERIAL_FILE: aztoken_bare_material = 2;

unsafe fn init_app<S: Source + 'static>(
    handle: *mut aztoken_bare_source,
    name: &str,
    app: *const aztoken_bare_app,
    (material, text): (aztoken_bare_material, aztoken_bare_text),
    make: impl FnOnce(App<'static>, Material<'static>) -> S,
) -> Checked {
    let (app, text) = (&*checked(app)?, text.required()?);
    let app =
        App::new(app.authority.required()?, app.tenant_id.required()?, app.client_id.required()?);
    let (kind, material) = match material {
        AZTOKEN_BARE_MATERIAL_VALUE => ("value", Material::Value(text)),
        AZTOKEN_BARE_MATERIAL_FILE => ("file", Material::File(text)),
        _ => return Err(AZTOKEN_BARE_INVALID_ARGUMENT),
    };
    let settings = [name, app.authority, app.tenant_id, app.client_id, kind, text];
    init(handle, make(app, material), &settings)
}

/// An app that shows its secret.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_client_secret(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    material: aztoken_bare_material,
    secret: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| init_app(source, "client_secret", app, (material, secret), source::client_secret))
}

/// An app that shows a JWT from an issuer that it trusts.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_workload_identity(
    source: *mut aztoken_bare_source,
    app: *const aztoken_bare_app,
    material: aztoken_bare_material,
    assertion: aztoken_bare_text,
) -> aztoken_bare_result {
    let proof = (material, assertion);
    run(|| init_app(source, "workload_identity", app, proof, source::workload_identity))
}

/// How a managed identity is named.
pub type aztoken_bare_selector = u32;
/// The machine's own identity. The id is absent.
pub const AZTOKEN_BARE_SELECTOR_SYSTEM_ASSIGNED: aztoken_bare_selector = 1;
/// By its client id.
pub const AZTOKEN_BARE_SELECTOR_CLIENT_ID: aztoken_bare_selector = 2;
/// By its object (principal) id.
pub const AZTOKEN_BARE_SELECTOR_OBJECT_ID: aztoken_bare_selector = 3;
/// By its ARM id.
pub const AZTOKEN_BARE_SELECTOR_RESOURCE_ID: aztoken_bare_selector = 4;

unsafe fn init_managed(
    handle: *mut aztoken_bare_source,
    endpoint: IdentityEndpoint<'static>,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> Checked {
    let (kind, id, selector) = match (selector, id.optional()?) {
        (AZTOKEN_BARE_SELECTOR_SYSTEM_ASSIGNED, None) => ("system", "", Selector::SystemAssigned),
        (AZTOKEN_BARE_SELECTOR_CLIENT_ID, Some(id)) => ("client", id, Selector::ClientId(id)),
        (AZTOKEN_BARE_SELECTOR_OBJECT_ID, Some(id)) => ("object", id, Selector::ObjectId(id)),
        (AZTOKEN_BARE_SELECTOR_RESOURCE_ID, Some(id)) => ("resource", id, Selector::ResourceId(id)),
        _ => return Err(AZTOKEN_BARE_INVALID_ARGUMENT),
    };
    let settings = [endpoint.host.name(), endpoint.url, endpoint.secret.unwrap_or(""), kind, id];
    init(handle, source::managed_identity(endpoint, selector), &settings)
}

/// A managed identity from the instance metadata service. An absent `url` is its usual address.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_imds(
    source: *mut aztoken_bare_source,
    url: aztoken_bare_text,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let url = url.optional()?.unwrap_or(IdentityEndpoint::IMDS.url);
        init_managed(source, IdentityEndpoint::new(IdentityHost::IMDS, url, None), selector, id)
    })
}

/// A managed identity from App Service's `IDENTITY_ENDPOINT` and `IDENTITY_HEADER`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_source_app_service(
    source: *mut aztoken_bare_source,
    url: aztoken_bare_text,
    header: aztoken_bare_text,
    selector: aztoken_bare_selector,
    id: aztoken_bare_text,
) -> aztoken_bare_result {
    run(|| {
        let (url, header) = (url.required()?, Some(header.required()?));
        let endpoint = IdentityEndpoint::new(IdentityHost::APP_SERVICE, url, header);
        init_managed(source, endpoint, selector, id)
    })
}
