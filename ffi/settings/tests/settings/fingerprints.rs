//! Users' stored files are named by fingerprints, so no change to the code may change one.

use aztoken_core::{Fingerprint, Fingerprinter};
use aztoken_settings::Source;
use aztoken_settings::identity::StorageKind;

use crate::machine::{Machine, from_env};

const COMMON: &str = "AZTOKEN_ALLOWED_HOSTS=127.0.0.1,localhost,::1 PATH=/no/programs \
    AZURE_AUTHORITY_HOST=https://localhost:1 AZURE_TENANT_ID=tenant-a AZURE_CLIENT_ID=app-a";
const AZ_PROFILE: &str = r#"{"subscriptions": [{"id": "sub-a", "tenantId": "tenant-a",
    "isDefault": true, "environmentName": "AzureCloud", "user": {"name": "Ann@example.com"}}]}"#;

/// The source, how the command named its files in `cache_dir`, and the variables beside [`COMMON`].
const CASES: &[(Source, &str, &str)] = &[
    (
        Source::ClientSecret,
        "98baac829966c6b3127293ba170aeb61",
        "AZURE_CLIENT_SECRET=s3cr3t AZTOKEN_USER_ASSERTION=user \
         AZURE_ADDITIONALLY_ALLOWED_TENANTS=b;c HTTPS_PROXY=localhost:3 NO_PROXY=x \
         SSL_CERT_DIR=/a:b",
    ),
    (
        Source::ClientSecret,
        "7d69ba554eafd230bf6ba6651f25ed47",
        "ARM_CLIENT_ID=app-a ARM_CLIENT_SECRET_FILE_PATH=~/secret HOME=/home/ann \
         ARM_SUBSCRIPTION_ID=sub-a",
    ),
    (
        Source::ClientCertificate,
        "667daf3a98684e41db651a44936ad3a3",
        "AZURE_CLIENT_CERTIFICATE_PATH=app.pem AZURE_CLIENT_SEND_CERTIFICATE_CHAIN=1",
    ),
    (
        Source::WorkloadIdentity,
        "29236d2aafcacaa74e521cb10ca66ac7",
        "AZTOKEN_FEDERATED_TOKEN=jwt AZTOKEN_USE_TOKEN_PROXY=true \
         AZURE_KUBERNETES_TOKEN_PROXY=https://localhost:4",
    ),
    (
        Source::KubernetesServiceAccount,
        "457c907bd9c01914efa033ca8ce87bc4",
        "AZTOKEN_SERVICE_ACCOUNT=team/app KUBERNETES_SERVICE_HOST=127.0.0.1",
    ),
    (
        Source::GithubActions,
        "e76192da605f5539ad40a6273a3fe493",
        "ACTIONS_ID_TOKEN_REQUEST_URL=https://localhost:5/ \
         ACTIONS_ID_TOKEN_REQUEST_TOKEN=job AZURE_ENVIRONMENT=AzureChinaCloud",
    ),
    (
        Source::AzurePipelines,
        "2231093dd8699b8003843d0037dbadd3",
        "AZTOKEN_SERVICE_CONNECTION_ID=connection \
         SYSTEM_OIDCREQUESTURI=https://localhost:5/ SYSTEM_ACCESSTOKEN=job",
    ),
    (
        Source::AssertionCommand,
        "4a7535df02b4178a735f5b21c76f5f36",
        "AZTOKEN_COMMAND=issuer SHLVL=2 AZURE_CLIENT_SECRET=withheld",
    ),
    (
        Source::ManagedIdentity,
        "15fa08789b5eef5526d09414fb871518",
        "IDENTITY_ENDPOINT=http://localhost:2/token IDENTITY_HEADER=header",
    ),
    (
        Source::ManagedIdentityFederation,
        "88fedca9b2c20711139ab8d2aa25cf40",
        "AZTOKEN_MANAGED_IDENTITY_CLIENT_ID=mi-a \
         AZTOKEN_MSI_ENDPOINT=http://localhost:2/token",
    ),
    (
        Source::AzureCli,
        "558b2079ab370424c324862fbc4bc008",
        "AZTOKEN_SOURCE=azure_cli AZURE_CONFIG_DIR=/tmp/aztoken-az",
    ),
];

fn file_name(identity: Fingerprint) -> String {
    let digest = Fingerprinter::default().add(identity.as_bytes()).finish();
    base16ct::lower::encode_str(&digest.as_bytes()[..16], &mut [0; 32]).unwrap().to_owned()
}

#[test]
fn stored_files_keep_their_names() {
    let mut settings = from_env();
    settings.set_text("cache_dir", "/cache").unwrap();
    for (source, name, variables) in CASES {
        let machine = Machine {
            variables: &format!("{COMMON} {variables}"),
            files: &[("/tmp/aztoken-az/azureProfile.json", AZ_PROFILE)],
            ..Machine::default()
        };
        let identity = machine.identity(&settings).unwrap();
        assert_eq!(identity.source(), *source);
        assert_eq!(file_name(identity.storage().unwrap().identity), *name, "{source}");
    }
}

#[test]
fn a_command_also_finds_the_files_of_version_1() {
    let json = r#"{"tenant_id": "tenant-a", "client_id": "app-a", "command": ["echo", "J"],
        "authority_host": "https://localhost:1", "allowed_hosts": ["127.0.0.1", "localhost", "::1"],
        "cache_dir": "/cache"}"#;
    let variables = "PATH=/bin AZTOKEN_ALLOWED_HOSTS=127.0.0.1,localhost,::1";
    let settings = aztoken_settings::Settings::from_json(json).unwrap();
    let identity = Machine { variables, ..Machine::default() }.identity(&settings).unwrap();
    let StorageKind::Renamed { former } = identity.storage().unwrap().kind else {
        panic!("it has no former name");
    };
    assert_eq!(file_name(former), "5a86885d26a411250c9801b69b27286b");
}
