//! A custom cloud, read from a document into a buffer that the caller lends.

use aztoken_core::cloud::{Cloud, Document, DocumentError, Service};

use crate::failure::{aztoken_bare_failure, explained};
use crate::handle::checked;
use crate::result::{
    AZTOKEN_BARE_BUFFER_TOO_SMALL, AZTOKEN_BARE_CONFIG, AZTOKEN_BARE_NOT_FOUND,
    aztoken_bare_result, run,
};
use crate::text::{apart, aztoken_bare_text, region};

/// A custom cloud. Its texts point into the scratch buffer; one that is not known is absent.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct aztoken_bare_custom_cloud {
    /// The cloud's name.
    pub name: aztoken_bare_text,
    /// The URL of its authority.
    pub authority: aztoken_bare_text,
    /// The URL of its Azure Resource Manager.
    pub resource_manager: aztoken_bare_text,
    /// The audience that a federated assertion must have.
    pub exchange_audience: aztoken_bare_text,
    /// Private.
    pub opaque: aztoken_bare_text,
}

/// Reads ARM's metadata, a go-autorest environment file or the JSON of `az cloud show`.
///
/// `name` picks one cloud of a list, and `served_by` is the URL of the Resource Manager that was
/// asked; either may be absent. The result needs `scratch` alone, not the document.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_custom_cloud_read(
    json: aztoken_bare_text,
    name: aztoken_bare_text,
    served_by: aztoken_bare_text,
    scratch: *mut u8,
    scratch_len: usize,
    cloud: *mut aztoken_bare_custom_cloud,
    failure: *mut aztoken_bare_failure,
) -> aztoken_bare_result {
    explained(failure, |failure| {
        let (out, scratch) = (checked(cloud)?, region(scratch, scratch_len)?);
        for input in [json, name, served_by] {
            apart(input.bytes()?, scratch)?;
        }
        let mut document = Document::new(json.bytes()?);
        (document.name, document.served_by) = (name.optional()?, served_by.optional()?);
        let packed = document.pack(&mut *scratch).map_err(|error| {
            (failure.message, failure.hint) = (error.message().into(), error.hint().into());
            let DocumentError::TooSmall(needed) = error else { return AZTOKEN_BARE_CONFIG };
            failure.needed = needed;
            AZTOKEN_BARE_BUFFER_TOO_SMALL
        })?;
        let cloud = Cloud::unpack(packed);
        let optional = |text: Option<&str>| text.map(Into::into).unwrap_or_default();
        out.write(aztoken_bare_custom_cloud {
            name: cloud.name().into(),
            authority: cloud.authority_host().into(),
            resource_manager: optional(cloud.resource_manager_endpoint()),
            exchange_audience: optional(cloud.exchange_audience()),
            opaque: packed.into(),
        });
        Ok(())
    })
}

unsafe fn look_up(
    cloud: *const aztoken_bare_custom_cloud,
    service: aztoken_bare_text,
    out: *mut aztoken_bare_text,
    pick: fn(&Cloud<'static>, Service) -> Option<&'static str>,
) -> aztoken_bare_result {
    run(|| {
        let (cloud, out) = (Cloud::unpack((*checked(cloud)?).opaque.required()?), checked(out)?);
        let value = Service::from_name(service.required()?).and_then(|it| pick(&cloud, it));
        out.write(value.ok_or(AZTOKEN_BARE_NOT_FOUND)?.into());
        Ok(())
    })
}

/// The token audience of `service`, such as `key_vault`, in a custom cloud.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_custom_cloud_audience(
    cloud: *const aztoken_bare_custom_cloud,
    service: aztoken_bare_text,
    audience: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    look_up(cloud, service, audience, Cloud::audience)
}

/// The DNS suffix of `service` in a custom cloud.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_custom_cloud_suffix(
    cloud: *const aztoken_bare_custom_cloud,
    service: aztoken_bare_text,
    suffix: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    look_up(cloud, service, suffix, Cloud::suffix)
}
