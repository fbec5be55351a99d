//! Custom clouds, from each shape of document.

use aztoken_core::cloud::{Cloud, Document, DocumentError, Service};

const OLDEST: &str = r#"{"portalEndpoint": "https://portal.east.stack.example/",
    "graphEndpoint": "https://graph.windows.net/", "authentication": {
    "loginEndpoint": "https:\/\/login.windows.net\/", "audiences": ["https://management.corp.example/1a2b"]}}"#;
const LIST: &str = r#"[
    {"name": "AzureUSGovernment", "resourceManager": "https://management.usgovcloudapi.net/", "authentication":
        {"loginEndpoint": "https://login.microsoftonline.us", "audiences": ["https://management.core.usgovcloudapi.net"]}},
    {"name": "Moon", "resourceManager": "https://arm.moon.example/", "suffixes": {"keyVaultDns": "kv.moon.example", "storage": ""},
        "authentication": {"loginEndpoint": "https://sts.moon.example", "identityProvider": "ADFS", "audiences": ["api://arm"]}}]"#;
const AUTOREST: &str = r#"{"Name": "Moon", "ACTIVEDIRECTORYENDPOINT": " https://sts.moon.example/adfs/ ",
    "resourceManagerEndpoint": "https://arm.moon.example/", "serviceManagementEndpoint": "api://arm",
    "keyVaultDNSSuffix": "https://kv.moon.example/", "managedHSMDNSSuffix": "N/A"}"#;
const AZ: &str = r#"{"name": "Moon", "isActive": true, "suffixes": {"keyvaultDns": ".kv.moon.example", "mhsmDns": null},
    "endpoints": {"activeDirectory": "https://sts.moon.example/adfs", "activeDirectoryResourceId": "api://arm",
    "resourceManager": "https://arm.moon.example", "microsoftGraphResourceId": null}}"#;

fn read(
    json: &str,
    name: Option<&str>,
    from: Option<&str>,
) -> Result<Cloud<'static>, DocumentError> {
    let mut document = Document::new(json.as_bytes());
    (document.name, document.served_by) = (name, from);
    document.read(vec![0; 2048].leak())
}

#[test]
fn every_shape_gives_the_same_cloud_and_nothing_of_the_public_one() {
    let moon = read(LIST, Some("moon"), None).unwrap();
    assert_eq!((moon.name(), moon.authority_host()), ("Moon", "https://sts.moon.example/adfs"));
    assert_eq!(moon.resource_manager_endpoint(), Some("https://arm.moon.example"));
    assert_eq!(moon.exchange_audience(), None);
    assert_eq!(
        moon.audiences().collect::<Vec<_>>(),
        [(Service::ResourceManager, "api://arm"), (Service::KeyVault, "https://kv.moon.example")]
    );
    assert_eq!(moon.suffixes().collect::<Vec<_>>(), [(Service::KeyVault, "kv.moon.example")]);
    assert_eq!(read(LIST, None, Some("https://arm.moon.example")), Ok(moon));
    assert_eq!(read(AUTOREST, Some("azurestackcloud"), None), Ok(moon));
    assert_eq!(read(AZ, None, None), Ok(moon));
    assert_eq!(read(&format!("[{OLDEST}, {AZ}]"), None, None), Ok(moon));
}

#[test]
fn a_stack_hub_that_signs_in_at_the_public_authority_is_not_the_public_cloud() {
    let hub = read(OLDEST, None, Some("https://management.east.stack.example/")).unwrap();
    assert_eq!((hub.name(), hub.authority_host()), ("custom", "https://login.windows.net"));
    assert_eq!(hub.resource_manager_endpoint(), Some("https://management.east.stack.example"));
    assert_eq!(hub.audience(Service::KeyVault), Some("https://vault.corp.example/1a2b"));
    assert_eq!(hub.suffix(Service::KeyVault), Some("vault.east.stack.example"));
    assert_eq!(hub.suffix(Service::Storage), Some("east.stack.example"));
    assert_eq!((hub.audience(Service::Graph), hub.exchange_audience()), (None, None));
    assert_eq!(read(OLDEST, None, Some("http://127.0.0.1:1")).unwrap().suffixes().count(), 0);
    assert_eq!(read(OLDEST, Some("public"), None), Err(DocumentError::OtherCloud));
}

#[test]
fn a_built_in_clouds_document_is_that_cloud_but_for_its_own_changes() {
    assert_eq!(read(LIST, Some("usgovernment"), None).as_ref(), Ok(Cloud::US_GOVERNMENT));
    assert_eq!(read(LIST, Some("dod"), None).as_ref(), Ok(Cloud::US_GOVERNMENT_L5));
    let china = |synapse: &str| {
        let json = format!(
            r#"{{"activeDirectoryEndpoint": "https://login.chinacloudapi.cn/", "resourceIdentifiers":
            {{"synapse": "{synapse}"}}, "tokenAudience": "https://management.chinacloudapi.cn/"}}"#
        );
        read(&json, None, None).unwrap()
    };
    assert_eq!(&china("https://dev.azuresynapse.net"), Cloud::CHINA);
    assert_eq!(china("api://own").audience(Service::Synapse), Some("api://own"));
}

#[test]
fn a_faulty_document_is_refused_for_its_reason() {
    use DocumentError::*;
    let key = "activeDirectoryEndpoint";
    let with = |value: &str| read(&format!(r#"{{"{key}": {value}}}"#), None, None).unwrap_err();
    assert_eq!(with(r#""http://sts.example""#), NotUrl(key));
    assert_eq!(with(r#""https://a.example\nb""#), BadValue(key));
    assert_eq!(with("7"), BadValue(key));
    assert_eq!(with(&format!(r#""https://{}""#, "a".repeat(300))), BadValue(key));
    assert_eq!(with(r#""https://a", "ActiveDirectoryEndpoint": "https://b""#), Repeated(key));
    assert_eq!(with(r#""https://login.microsoftonline.de/""#), Retired);
    assert_eq!(with("null"), NoAuthority);
    assert_eq!(read("[]", None, None), Err(NoAuthority));
    assert_eq!(read(LIST, None, None), Err(Ambiguous));
    assert_eq!(read(LIST, Some("china"), None), Err(OtherCloud));
    assert_eq!(read(AZ, Some("Mars"), None), Err(OtherCloud));
    for end in 0..AZ.len() {
        assert!(matches!(read(&AZ[..end], None, None), Err(Syntax(_))), "{end}");
    }
}

#[test]
fn too_little_scratch_tells_exactly_what_is_needed() {
    let document = Document::new(AZ.as_bytes());
    let Err(DocumentError::TooSmall(needed)) = document.read(&mut []) else { panic!("it fits") };
    assert_eq!(document.read(&mut vec![0; needed - 1]), Err(DocumentError::TooSmall(needed)));
    assert_eq!(document.read(&mut vec![0; needed]), read(AZ, None, None));
}
