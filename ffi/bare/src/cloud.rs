//! The cloud tables. A cloud is named as in any Azure tool; the results are static.

use aztoken_core::cloud::{Cloud, Service};

use crate::handle::checked;
use crate::result::{AZTOKEN_BARE_NOT_FOUND, aztoken_bare_result, run};
use crate::text::aztoken_bare_text;

unsafe fn look_up(
    cloud: aztoken_bare_text,
    out: *mut aztoken_bare_text,
    pick: impl FnOnce(&'static Cloud<'static>) -> Option<&'static str>,
) -> aztoken_bare_result {
    run(|| {
        let out = checked(out)?;
        let value = Cloud::by_name(cloud.required()?).ok().and_then(pick);
        out.write(value.ok_or(AZTOKEN_BARE_NOT_FOUND)?.into());
        Ok(())
    })
}

/// The URL of the authority of `cloud`, such as `public` or `AzureUSGovernment`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_cloud_authority(
    cloud: aztoken_bare_text,
    url: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    look_up(cloud, url, |cloud| Some(cloud.authority_host()))
}

/// The URL of the cloud's Azure Resource Manager.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_cloud_resource_manager(
    cloud: aztoken_bare_text,
    url: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    look_up(cloud, url, Cloud::resource_manager_endpoint)
}

/// The audience that a federated assertion must have in the cloud.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_cloud_exchange_audience(
    cloud: aztoken_bare_text,
    audience: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    look_up(cloud, audience, Cloud::exchange_audience)
}

/// The token audience of `service`, such as `key_vault`. Append `/.default` for a scope.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_cloud_audience(
    cloud: aztoken_bare_text,
    service: aztoken_bare_text,
    audience: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    match service.required() {
        Ok(name) => look_up(cloud, audience, |cloud| cloud.audience(Service::from_name(name)?)),
        Err(code) => code,
    }
}

/// The DNS suffix of `service`, without a leading dot.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn aztoken_bare_cloud_suffix(
    cloud: aztoken_bare_text,
    service: aztoken_bare_text,
    suffix: *mut aztoken_bare_text,
) -> aztoken_bare_result {
    match service.required() {
        Ok(name) => look_up(cloud, suffix, |cloud| cloud.suffix(Service::from_name(name)?)),
        Err(code) => code,
    }
}
