//! Cloud look-ups.

use std::ffi::{CString, c_char};

use aztoken::{Cloud, Service};

use crate::boundary::{Checked, Failure, guard, output, required, text};
use crate::convert::{boxed, c_string, free, lend};
use crate::error::aztoken_result::{AZTOKEN_CONFIG, AZTOKEN_OUT_OF_RANGE};
use crate::error::{aztoken_error, aztoken_result};

/// Where a cloud issues tokens, and what its services are called.
pub struct aztoken_cloud {
    name: CString,
    authority_host: CString,
    resource_manager_endpoint: Option<CString>,
    exchange_audience: Option<CString>,
    audiences: Vec<(Service, CString)>,
    suffixes: Vec<(Service, CString)>,
}

impl aztoken_cloud {
    pub(crate) fn new(cloud: &Cloud<'_>) -> Self {
        let row = |(service, text)| (service, c_string(text));
        Self {
            name: c_string(cloud.name()),
            authority_host: c_string(cloud.authority_host()),
            resource_manager_endpoint: cloud.resource_manager_endpoint().map(c_string),
            exchange_audience: cloud.exchange_audience().map(c_string),
            audiences: cloud.audiences().map(row).collect(),
            suffixes: cloud.suffixes().map(row).collect(),
        }
    }

    fn look_up(
        &self,
        table: &[(Service, CString)],
        what: &str,
        service: &str,
    ) -> Checked<*const c_char> {
        let service = service_named(service)?;
        table.iter().find(|row| row.0 == service).map(|row| row.1.as_ptr()).ok_or_else(|| {
            let cloud = self.name.to_string_lossy();
            let message = format!("no {} {what} is known in cloud {cloud}", service.name());
            Failure::new(AZTOKEN_CONFIG, message, "use the one that the cloud's operator gives")
        })
    }
}

pub(crate) fn service_named(name: &str) -> Checked<Service> {
    Ok(aztoken_settings::cloud::service_by_name(name)?)
}

/// Finds a built-in cloud by its name, or by what Terraform, `az` or the SDKs call it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_cloud_by_name(
    name: *const c_char,
    out: *mut *mut aztoken_cloud,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (name, out) = (text(name, "name")?, output(out, "out")?);
        out.write(boxed(aztoken_cloud::new(aztoken_settings::cloud::by_name(name)?)));
        Ok(())
    })
}

/// Finds the built-in cloud that has this authority, given as a host or a URL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_cloud_by_authority(
    authority: *const c_char,
    out: *mut *mut aztoken_cloud,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (authority, out) = (text(authority, "authority")?, output(out, "out")?);
        let cloud = Cloud::by_authority(authority).map_err(|problem| {
            let hint = "give a host such as login.microsoftonline.us";
            Failure::new(AZTOKEN_CONFIG, format!("the authority gives no cloud: {problem}"), hint)
        })?;
        out.write(boxed(aztoken_cloud::new(cloud)));
        Ok(())
    })
}

/// Lists the built-in clouds. Index 0 is the public one, and an index past the last gives
/// AZTOKEN_OUT_OF_RANGE.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_cloud_by_index(
    index: usize,
    out: *mut *mut aztoken_cloud,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let out = output(out, "out")?;
        let cloud = Cloud::built_in().nth(index).ok_or_else(|| {
            let hint = format!("give an index below {}", Cloud::built_in().count());
            Failure::new(AZTOKEN_OUT_OF_RANGE, format!("there is no cloud {index}"), &hint)
        })?;
        out.write(boxed(aztoken_cloud::new(cloud)));
        Ok(())
    })
}

/// The cloud's name, such as `usgovernment`.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_cloud_name(cloud: Option<&aztoken_cloud>) -> *const c_char {
    lend(cloud.map(|it| &it.name))
}

/// The URL of the authority that issues tokens.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_cloud_authority_host(cloud: Option<&aztoken_cloud>) -> *const c_char {
    lend(cloud.map(|it| &it.authority_host))
}

/// The URL of Azure Resource Manager, or NULL if it is not known.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_cloud_resource_manager_endpoint(
    cloud: Option<&aztoken_cloud>,
) -> *const c_char {
    lend(cloud.and_then(|it| it.resource_manager_endpoint.as_ref()))
}

/// The audience that a federated assertion must have, or NULL if it is not known.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_cloud_exchange_audience(cloud: Option<&aztoken_cloud>) -> *const c_char {
    lend(cloud.and_then(|it| it.exchange_audience.as_ref()))
}

/// The token audience of a service, such as `key_vault`. One that is not known for this cloud
/// gives AZTOKEN_CONFIG. The text lives as long as the cloud.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_cloud_audience(
    cloud: Option<&aztoken_cloud>,
    service: *const c_char,
    out: *mut *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (cloud, out) = (required(cloud, "cloud")?, output(out, "out")?);
        out.write(cloud.look_up(&cloud.audiences, "audience", text(service, "service")?)?);
        Ok(())
    })
}

/// The DNS suffix of a service, without a leading dot. Otherwise like aztoken_cloud_audience.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_cloud_suffix(
    cloud: Option<&aztoken_cloud>,
    service: *const c_char,
    out: *mut *const c_char,
    error: *mut *mut aztoken_error,
) -> aztoken_result {
    guard(error, || {
        let (cloud, out) = (required(cloud, "cloud")?, output(out, "out")?);
        out.write(cloud.look_up(&cloud.suffixes, "suffix", text(service, "service")?)?);
        Ok(())
    })
}

/// Frees a cloud that an aztoken_cloud_by_ function gave.
#[unsafe(no_mangle)]
pub extern "C" fn aztoken_cloud_free(cloud: Option<Box<aztoken_cloud>>) {
    free(cloud);
}
