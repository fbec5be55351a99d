//! The variables that tell a program which cloud its tokens are for.

use aztoken::Credential;
use aztoken::binding::ThisProcess;
use aztoken_settings::environment::Environment;
use aztoken_settings::{Name, Values};

/// The credential's cloud, as Terraform, the Azure SDKs, go-autorest and aztoken each read it.
pub(super) fn variables(credential: &Credential, values: &Values) -> Vec<(String, String)> {
    let cloud = credential.cloud();
    let name_in = |tool| cloud.names_in_tools().into_iter().find(|(it, _)| *it == tool)?.1;
    let file = values.text(Name::CloudFile);
    // Terraform learns of a cloud that it does not know from that cloud's Resource Manager.
    let metadata = values
        .text(Name::MetadataHost)
        .or_else(|| cloud.resource_manager_endpoint().filter(|_| name_in("terraform").is_none()));
    let is_autorest_file = file.is_some_and(|file| {
        let environment = Environment::of_process(&ThisProcess);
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
