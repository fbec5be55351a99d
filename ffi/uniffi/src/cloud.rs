//! The cloud tables.

use std::collections::HashMap;

use aztoken::Service;

use crate::failure::Result;

#[derive(Clone, uniffi::Record)]
pub(crate) struct Cloud {
    name: String,
    authority_host: String,
    resource_manager_endpoint: Option<String>,
    exchange_audience: Option<String>,
    audiences: HashMap<String, String>,
    suffixes: HashMap<String, String>,
}

impl From<&aztoken::Cloud<'_>> for Cloud {
    fn from(cloud: &aztoken::Cloud<'_>) -> Self {
        let row = |(service, text): (Service, &str)| (service.name().into(), text.into());
        Self {
            name: cloud.name().into(),
            authority_host: cloud.authority_host().into(),
            resource_manager_endpoint: cloud.resource_manager_endpoint().map(Into::into),
            exchange_audience: cloud.exchange_audience().map(Into::into),
            audiences: cloud.audiences().map(row).collect(),
            suffixes: cloud.suffixes().map(row).collect(),
        }
    }
}

#[uniffi::export]
fn cloud_by_name(name: &str) -> Result<Cloud> {
    Ok(aztoken_settings::cloud::by_name(name)?.into())
}

#[uniffi::export]
fn built_in_clouds() -> Vec<Cloud> {
    aztoken::Cloud::built_in().map(Into::into).collect()
}
