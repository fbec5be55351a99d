//! The environment of a program that is to get its tokens from a local endpoint.

use aztoken_core::source::IdentityEndpoint;

use crate::Credential;
use crate::plan::known_variables;
use crate::settings::{Environment, Name};

/// What no setting stands for, but other tools would prefer to the endpoint or could sign in with.
const OTHERS: &[&str] = &[
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_ID_TOKEN_REQUEST_URL",
    "ARM_CLIENT_ID_FILE_PATH",
    "ARM_MSI_API_VERSION",
    "ARM_OIDC_REQUEST_TOKEN",
    "ARM_OIDC_REQUEST_URL",
    "AZURE_ACCESS_TOKEN_FILE",
    "AZURE_AUTH_LOCATION",
    "AZURE_CLIENT_CERTIFICATE",
    "AZURE_KUBERNETES_TOKEN_PROXY",
    "AZURE_PASSWORD",
    "AZURE_POD_IDENTITY_AUTHORITY_HOST",
    "AZURE_USERNAME",
    "SYSTEM_ACCESSTOKEN",
    "SYSTEM_OIDCREQUESTURI",
];

/// These describe the network, whoever uses it.
const OF_THE_NETWORK: [Name; 4] =
    [Name::AllowedHosts, Name::CaFile, Name::Proxy, Name::TimeoutSeconds];

/// Every variable that names an identity, proves one, or says where its tokens come from.
pub fn of_identity() -> impl Iterator<Item = String> {
    let kept = OF_THE_NETWORK.map(Name::variable);
    let others = IdentityEndpoint::VARIABLES.iter().chain(OTHERS).map(|&name| name.to_owned());
    known_variables().filter(move |name| !kept.contains(name)).chain(others)
}

/// The credential's cloud, as Terraform, the Azure SDKs, go-autorest and aztoken each read it.
pub fn of_cloud(credential: &Credential) -> Vec<(String, String)> {
    let (cloud, values) = (credential.cloud(), &credential.plan().values);
    let name_in = |tool| cloud.names_in_tools().into_iter().find(|(it, _)| *it == tool)?.1;
    let file = values.text(Name::CloudFile);
    // Terraform learns of a cloud that it does not know from that cloud's Resource Manager.
    let metadata = values
        .text(Name::MetadataHost)
        .or_else(|| cloud.resource_manager_endpoint().filter(|_| name_in("terraform").is_none()));
    let is_autorest_file = file.is_some_and(|file| {
        let environment = Environment::default();
        let path = environment.get("AZURE_ENVIRONMENT_FILEPATH");
        path.is_some_and(|path| environment.absolute(&path).is_ok_and(|it| it == file))
    });
    let of_others = [
        ("ARM_ENVIRONMENT", name_in("terraform").filter(|_| metadata.is_none())),
        ("ARM_METADATA_HOSTNAME", metadata.map(without_scheme)),
        // The state backend's name for it.
        ("ARM_METADATA_HOST", metadata.map(without_scheme)),
        ("AZURE_AUTHORITY_HOST", Some(credential.authority_host())),
        (
            "AZURE_ENVIRONMENT",
            if is_autorest_file { Some("AzureStackCloud") } else { name_in("go_autorest") },
        ),
        ("AZURE_ENVIRONMENT_FILEPATH", file.filter(|_| is_autorest_file)),
    ];
    let own = [Name::CloudFile, Name::MetadataHost, Name::CaFile];
    (of_others.into_iter().map(|(name, value)| (name.to_owned(), value)))
        .chain(own.map(|name| (name.variable(), values.text(name))))
        .filter_map(|(name, value)| Some((name, value?.to_owned())))
        .collect()
}

fn without_scheme(url: &str) -> &str {
    url.split_once("://").map_or(url, |(_, rest)| rest).trim_end_matches('/')
}
