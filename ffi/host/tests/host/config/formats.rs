//! Each flat format means what it means to its own tool.

use super::*;

const OWN_IDENTITY: &str = "managed_identity public tenant-a - -";

fn pairs(document: &Value) -> Vec<(String, String)> {
    let text = |value: &Value| value.as_str().map_or(value.to_string(), Into::into);
    document.as_object().unwrap().iter().map(|(key, value)| (key.clone(), text(value))).collect()
}

/// One flat document in every syntax, and as a Secret's keys.
pub(super) fn spellings(document: &Value) -> Vec<Config> {
    let pairs = pairs(document);
    let lines = |before: &str, between: &str| {
        let line = |(key, value): &(String, String)| format!("{before}{key}{between}'{value}'\n");
        pairs.iter().map(line).collect::<Vec<_>>().concat()
    };
    let mut all = vec![
        Config::data(document.to_string()),
        Config::data(lines("export ", "=")),
        Config::keys(pairs.clone()),
        Config::keys([("credentials", document.to_string())]),
        Config::data(
            json!({"apiVersion": "v1", "kind": "Secret", "stringData": document}).to_string(),
        ),
    ];
    if cfg!(feature = "yaml") {
        all.push(Config::data(lines("", ": ")));
    }
    all
}

#[test]
fn every_format_with_a_secret_gives_one_identity_in_every_syntax() {
    for document in [
        principal(),
        json!({"tenant_id": "tenant-a", "client_id": "app-a", "client_secret": "s3cr3t"}),
        json!({"tenant": "tenant-a", "appId": "app-a", "password": "s3cr3t", "displayName": "x"}),
        json!({"tenantID": "tenant-a", "clientID": "app-a", "clientSecret": "s3cr3t"}),
        json!({"tenantId": "tenant-a", "aadClientId": "app-a", "aadClientSecret": "s3cr3t",
            "useManagedIdentityExtension": false, "backoff": 1.5, "vmType": "<vm-type>"}),
        json!({"AZURE_TENANT_ID": "tenant-a", "AZURE_CLIENT_ID": "app-a",
            "AZURE_CLIENT_SECRET": "s3cr3t", "AUTH_MODE": "podidentity"}),
        json!({"ARM_TENANT_ID": "tenant-a", "ARM_CLIENT_ID": "app-a",
            "ARM_CLIENT_SECRET": "s3cr3t", "ARM_USE_MSI": true, "EDITOR": "vi"}),
    ] {
        for config in spellings(&document) {
            assert_eq!(identity(config.read()), APP, "{document}");
        }
    }
}

#[test]
fn each_tools_way_to_name_a_cloud_moves_the_cloud() {
    let variables = json!({
        "AZURE_TENANT_ID": "tenant-a", "AZURE_CLIENT_ID": "app-a", "AZURE_CLIENT_SECRET": "s3cr3t",
    });
    let node = json!({"tenantId": "tenant-a", "aadClientId": "app-a", "aadClientSecret": "s3cr3t"});
    for (base, key, value) in [
        (&principal(), "activeDirectoryEndpointUrl", "https://login.chinacloudapi.cn"),
        (&principal(), "resourceManagerEndpointUrl", "https://management.chinacloudapi.cn/"),
        (&principal(), "azureCloud", "AzureChina"),
        (&variables, "AZURE_CLOUD", "AzureChina"),
        (&variables, "AZURE_AUTHORITY_HOST", "https://login.chinacloudapi.cn/"),
        (&node, "cloud", "AzureChinaCloud"),
    ] {
        let document = with(base.clone(), json!({key: value})).to_string();
        assert_eq!(
            identity(Settings::from_data(document)),
            APP.replace("public", "china"),
            "{key}"
        );
    }
}

#[test]
fn msi_is_never_sent_as_a_client_id_nor_becomes_a_nodes_identity() {
    for document in [
        json!({"tenantId": "tenant-a", "clientId": "msi", "clientSecret": "msi"}),
        json!({"tenantId": "tenant-a", "aadClientId": "MSI", "aadClientSecret": "msi"}),
    ] {
        assert_eq!(identity(file(document.to_string())), OWN_IDENTITY);
        let pod = machine(&[("KUBERNETES_SERVICE_HOST", "localhost")]).msi_endpoint(IMDS);
        let settings = file(document.to_string()).unwrap().overridden_by(pod);
        assert_says(&Rig::scripted().refusal(settings), "node's");
    }
}

#[test]
fn azure_json_takes_federation_then_managed_identity_then_the_secret() {
    let base = json!({
        "tenantId": "tenant-a", "aadClientId": "app-a", "aadClientSecret": "s3cr3t",
        "useManagedIdentityExtension": true,
    });
    let resource = "/SUBSCRIPTIONS/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/i";
    let by_resource = format!("managed_identity public tenant-a - {resource}");
    for (more, expected) in [
        (
            json!({"useFederatedWorkloadIdentityExtension": true}),
            "workload_identity public tenant-a app-a POD",
        ),
        (json!({"userAssignedIdentityID": ""}), OWN_IDENTITY),
        (json!({"userAssignedIdentityID": "mi-a"}), "managed_identity public tenant-a mi-a -"),
        (json!({"userAssignedIdentityID": resource}), &by_resource),
        (json!({"useManagedIdentityExtension": false}), APP),
    ] {
        assert_eq!(identity_in_pod(file(with(base.clone(), more).to_string())), expected);
    }
}

#[test]
fn service_operators_secret_without_a_proof_means_workload_identity() {
    let secret = |mode: &str| {
        let keys =
            json!({"AZURE_TENANT_ID": "tenant-a", "AZURE_CLIENT_ID": "app-a", "AUTH_MODE": mode});
        file(json!({"apiVersion": "v1", "kind": "Secret", "stringData": keys}).to_string())
    };
    assert_eq!(identity_in_pod(secret("")), "workload_identity public tenant-a app-a POD");
    assert_eq!(identity_in_pod(secret("PodIdentity")), "managed_identity public tenant-a app-a -");
    refused(secret("other"), &["AUTH_MODE", "podidentity"]);
}

#[test]
fn gardeners_token_comes_with_its_ids_in_a_document_of_their_own() {
    let config =
        r#"{"kind": "WorkloadIdentityConfig", "clientID": "app-a", "tenantID": "tenant-a"}"#;
    let keys = Config::keys([("token", "J1"), ("config", config)]);
    assert_eq!(identity_in_pod(keys.read()), "workload_identity public tenant-a app-a J1");
}

#[cfg(feature = "pfx")]
#[test]
fn a_certificate_is_its_content_or_the_path_that_az_writes() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/emulator/test-keys/app.pem");
    let pem = fs::read_to_string(path).unwrap();
    let ids = json!({"tenantId": "tenant-a", "clientId": "app-a"});
    let operator = [
        ("AZURE_TENANT_ID", "tenant-a"),
        ("AZURE_CLIENT_ID", "app-a"),
        ("AZURE_CLIENT_CERTIFICATE", &pem),
    ];
    let plain = json!({"tenant": "tenant-a", "appId": "app-a", "password": null, "fileWithCertAndPrivateKey": path});
    for document in [
        Config::keys(operator).read(),
        Settings::from_data(with(ids.clone(), json!({"clientCertificate": pem})).to_string()),
        file(with(ids, json!({"clientCertificate": path})).to_string()),
        file(plain.to_string()),
        file(
            json!({"tenantId": "tenant-a", "aadClientId": "app-a", "aadClientCertPath": path})
                .to_string(),
        ),
        file(format!(
            "ARM_TENANT_ID=tenant-a\nARM_CLIENT_ID=app-a\nARM_CLIENT_CERTIFICATE=\"{pem}\""
        )),
    ] {
        assert_eq!(identity(document), "client_certificate public tenant-a app-a signed");
    }
}

#[test]
fn a_dotenv_file_names_its_own_go_autorest_environment() {
    let lines = "AZURE_ENVIRONMENT=AzureStackCloud\nAZURE_ENVIRONMENT_FILEPATH=stack.json\nAZURE_TENANT_ID=t\n";
    let settings = file(lines).unwrap().overridden_by(secret());
    assert_says(&Rig::scripted().refusal(settings), "stack.json");
}
