//! Clouds and tenants. A cloud's own authority shows in the refusal to leave loopback.

use aztoken::{Cloud, ErrorKind, Service, TokenRequest};

use crate::support::*;

fn without_authority(variables: &[(&str, &str)]) -> aztoken::Settings {
    machine(variables).tenant_id("tenant-a").client_id("app-a").client_secret("s3cr3t")
}

#[test]
fn one_cloud_name_moves_the_authority_and_the_audiences() {
    let rig = Rig::scripted();
    for (name, authority, vault) in [
        ("AzurePublicCloud", "login.microsoftonline.com", "https://vault.azure.net"),
        ("AzureUSGovernment", "login.microsoftonline.us", "https://vault.usgovcloudapi.net"),
        (
            "china",
            Cloud::CHINA.authority_host().trim_start_matches("https://"),
            "https://vault.azure.cn",
        ),
    ] {
        let settings = without_authority(&[]).cloud(name);
        let result = rig.client.credential(settings.clone()).and_then(|it| rig.ask(&it));
        assert_says(&failure(result, ErrorKind::Config), authority.trim_end_matches('/'));
        let credential = rig.credential(settings.authority_host(AUTHORITY));
        assert_eq!(credential.scope_for(Service::KeyVault).unwrap(), format!("{vault}/.default"));
    }
    assert_eq!(rig.script.count(), 0);
}

#[test]
fn the_authority_variable_picks_the_whole_cloud_when_nothing_else_does() {
    let rig = Rig::scripted();
    let variables = [("AZURE_AUTHORITY_HOST", "https://login.microsoftonline.us/")];
    let cloud = |settings| rig.credential(settings).cloud().name().to_owned();
    assert_eq!(cloud(without_authority(&variables)), Cloud::US_GOVERNMENT.name());
    assert_eq!(cloud(without_authority(&variables).cloud("china")), Cloud::CHINA.name());
    assert_eq!(cloud(secret()), Cloud::PUBLIC.name());
}

#[test]
fn an_unknown_cloud_and_the_authority_of_another_cloud_are_refused() {
    let rig = Rig::scripted();
    assert_says(&rig.refusal(secret().cloud("mars")), "cloud");
    rig.refusal(secret().cloud("china").authority_host("https://login.microsoftonline.us"));
}

#[test]
fn the_audience_of_another_cloud_is_refused_before_sending() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret().cloud("AzureUSGovernment"));
    failure(credential.token("https://vault.azure.net/.default"), ErrorKind::Config);
    assert_eq!(rig.script.count(), 0);
}

#[test]
fn a_cross_cloud_refusal_suggests_the_cloud_setting() {
    let rig = Rig::scripted();
    rig.script.always(400, r#"{"error":"invalid_request","error_codes":[900382]}"#);
    let error = failure(rig.ask(&rig.credential(secret())), ErrorKind::Rejected);
    assert!(error.hint().contains("cloud"), "{error}");
}

#[test]
fn an_air_gapped_authority_is_the_only_host_contacted() {
    let rig = Rig::scripted();
    rig.value(&rig.credential(secret().tenant_id("adfs")));
    assert_eq!(rig.script.last().url, format!("{AUTHORITY}/adfs/oauth2/token"));
    assert_eq!(rig.script.count(), 1);
}

#[test]
fn another_tenant_needs_additional_tenants() {
    let rig = Rig::scripted();
    let ask = |settings, tenant: &str| {
        rig.credential(settings).token_with(&TokenRequest::new([SCOPE]).tenant_id(tenant))
    };
    assert_says(&failure(ask(secret(), "tenant-b"), ErrorKind::Config), "additional_tenants");
    failure(ask(secret().additional_tenants(["tenant-c"]), "tenant-b"), ErrorKind::Config);
    failure(ask(secret().additional_tenants(["*"]), "../b"), ErrorKind::Config);
    assert_eq!(rig.script.count(), 0);
    for allowed in ["tenant-b", "*"] {
        ask(secret().additional_tenants([allowed]), "tenant-b").unwrap();
        assert!(rig.script.last().url.contains("/tenant-b/"));
    }
}

#[test]
fn naming_the_home_tenant_shares_its_token() {
    let rig = Rig::scripted();
    let credential = rig.credential(secret());
    rig.value(&credential);
    let token = credential.token_with(&TokenRequest::new([SCOPE]).tenant_id("TENANT-A")).unwrap();
    assert_eq!(token.value(), "T1");
}
