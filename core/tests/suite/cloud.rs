//! Finding clouds, and telling their audiences apart.

use aztoken_core::cloud::{Cloud, LookupError, Service};

/// Each of the words as written, in both cases, and with the space that a file leaves around it.
fn spellings(names: &str) -> impl Iterator<Item = String> {
    names.split_whitespace().flat_map(|name| {
        [name.to_owned(), name.to_lowercase(), name.to_uppercase(), format!(" {name}\r\n")]
    })
}

#[test]
fn any_ecosystems_name_finds_the_cloud_in_any_letter_case() {
    for (cloud, names) in [
        (Cloud::PUBLIC, "public Global AzureCloud AzurePublicCloud AzurePublic AZURE_PUBLIC_CLOUD"),
        (
            Cloud::US_GOVERNMENT,
            "usgovernment usgovernmentl4 AzureUSGovernment USGov AzureUSGovernmentCloud \
             AzureGovernment AZURE_US_GOVERNMENT USGovernmentCloud Fairfax",
        ),
        (Cloud::US_GOVERNMENT_L5, "usgovernment-l5 usgovernmentl5 dod USGovDoD"),
        (Cloud::CHINA, "China AzureChinaCloud AzureChina AZURE_CHINA_CLOUD Mooncake"),
        (Cloud::BLEU, "bleu AzureBleuCloud BleuCloud"),
        (Cloud::DELOS, "delos DelosCloud"),
        (Cloud::GOVSG, "govsg GovSGCloud"),
    ] {
        for name in spellings(names) {
            assert_eq!(Cloud::by_name(&name), Ok(cloud), "{name}");
        }
    }
}

#[test]
fn every_name_that_is_printed_leads_back_to_its_cloud() {
    for cloud in Cloud::built_in() {
        let names = cloud.names_in_tools().into_iter().filter_map(|(_, name)| name);
        for name in names.chain([cloud.name()]) {
            assert_eq!(Cloud::by_name(name), Ok(cloud), "{name}");
        }
    }
}

#[test]
fn an_unknown_name_is_never_the_public_cloud() {
    for name in ["", "Azure", "canary", "AzureStackCloud", "AzureGermanyCloud", "publicé"] {
        assert_eq!(Cloud::by_name(name), Err(LookupError::Unknown), "{name}");
    }
}

#[test]
fn the_old_german_cloud_is_retired() {
    for name in spellings("AzureGermanCloud german germany Blackforest") {
        assert_eq!(Cloud::by_name(&name), Err(LookupError::Retired), "{name}");
    }
    assert_eq!(Cloud::by_authority("https://login.microsoftonline.de/"), Err(LookupError::Retired));
}

#[test]
fn an_authority_finds_its_cloud_in_any_spelling() {
    for (authority, cloud) in [
        ("login.microsoftonline.com", Cloud::PUBLIC),
        ("HTTPS://Login.Windows.NET:443/", Cloud::PUBLIC),
        ("https://login.microsoftonline.us/", Cloud::US_GOVERNMENT),
        ("login.partner.microsoftonline.cn:443", Cloud::CHINA),
    ] {
        assert_eq!(Cloud::by_authority(authority), Ok(cloud), "{authority}");
    }
    assert!(Cloud::US_GOVERNMENT_L5.has_authority("login.usgovcloudapi.net"));
    assert!(!Cloud::PUBLIC.has_authority("login.microsoftonline.us"));
}

#[test]
fn a_look_alike_authority_is_unknown() {
    for authority in [
        "",
        "https://",
        "http://login.microsoftonline.com",
        "login.microsoftonline.com:8443",
        "login.microsoftonline.com.example",
        "https://login.microsoftonline.com@example.com",
        "https:/é",
    ] {
        assert_eq!(Cloud::by_authority(authority), Err(LookupError::Unknown), "{authority}");
    }
}

#[test]
fn one_cloud_moves_authority_audiences_and_endpoints_together() {
    let cloud = Cloud::US_GOVERNMENT;
    assert_eq!(cloud.authority_host(), "https://login.microsoftonline.us");
    assert_eq!(cloud.resource_manager_endpoint(), Some("https://management.usgovcloudapi.net"));
    assert_eq!(cloud.exchange_audience(), Some("api://AzureADTokenExchangeUSGov"));
    assert_eq!(
        cloud.audience(Service::ResourceManager),
        Some("https://management.core.usgovcloudapi.net/")
    );
    assert_eq!(cloud.suffix(Service::ContainerRegistry), Some("azurecr.us"));
    assert_eq!(
        Cloud::US_GOVERNMENT_L5.audience(Service::Graph),
        Some("https://dod-graph.microsoft.us")
    );
}

#[test]
fn unconfirmed_values_are_absent() {
    assert_eq!(Cloud::CHINA.audience(Service::ServiceBus), None);
    assert_eq!(Cloud::DELOS.audience(Service::ResourceManager), None);
    assert_eq!(Cloud::GOVSG.resource_manager_endpoint(), None);
    assert!(Cloud::GOVSG.audiences().eq([(Service::Graph, "https://graph.svc.sovcloud.sg")]));
    assert_eq!(Cloud::GOVSG.suffixes().count(), 0);
}

#[test]
fn services_are_found_by_name_or_alias() {
    for &service in Service::ALL {
        assert_eq!(Service::from_name(service.name()), Some(service));
        assert_eq!(
            Service::from_name(&service.name().to_uppercase().replace('_', "-")),
            Some(service)
        );
    }
    assert_eq!(Service::from_name("ARM"), Some(Service::ResourceManager));
    assert_eq!(Service::from_name("microsoft-graph"), Some(Service::Graph));
    assert_eq!(Service::from_name("KeyVault"), Some(Service::KeyVault));
    assert_eq!(Service::from_name("aks"), Some(Service::AksServer));
    assert_eq!(Service::from_name("key"), None);
}

#[test]
fn another_clouds_audience_is_foreign_in_any_spelling() {
    for scope in [
        "https://management.azure.com",
        "HTTPS://Management.Azure.com/.default",
        "https://management.core.windows.net//.default",
        "https://management.core.windows.net/user_impersonation",
    ] {
        assert_eq!(
            Cloud::US_GOVERNMENT.foreign_owner(scope),
            Some((Cloud::PUBLIC, Service::ResourceManager)),
            "{scope}"
        );
    }
    assert_eq!(
        Cloud::PUBLIC.foreign_owner("https://vault.usgovcloudapi.net/"),
        Some((Cloud::US_GOVERNMENT, Service::KeyVault))
    );
    assert_eq!(
        Cloud::CHINA.foreign_owner("https://dod-graph.microsoft.us/User.Read"),
        Some((Cloud::US_GOVERNMENT_L5, Service::Graph))
    );
}

#[test]
fn a_scope_that_might_be_right_is_never_foreign() {
    let anywhere = [
        "https://storage.azure.com/.default",
        "https://containerregistry.azure.net/.default",
        "https://servicebus.azure.net//.default",
        "https://cosmos.azure.com",
        "6dae42f8-4368-4678-94ff-3960e28e3630/.default",
        "499b84ac-1321-427f-aa17-267ca6975798",
        "https://management.azure.com.example/.default",
        "api://my-app/.default",
        "openid",
        "",
    ];
    for cloud in Cloud::built_in() {
        let own = cloud
            .audiences()
            .map(|(_, audience)| audience)
            .chain(cloud.resource_manager_endpoint());
        for scope in own.chain(anywhere) {
            assert_eq!(cloud.foreign_owner(scope), None, "{scope} in {}", cloud.name());
        }
    }
    assert_eq!(Cloud::US_GOVERNMENT.foreign_owner("https://dod-graph.microsoft.us/.default"), None);
    assert_eq!(Cloud::US_GOVERNMENT_L5.foreign_owner("https://graph.microsoft.us/.default"), None);
}
