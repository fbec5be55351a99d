//! The private directory of the Azure CLI.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use aztoken::{Credential, Service};
use configparser::ini::Ini;

use super::tool::{Tool, cloud_name};
use crate::sys;

pub(super) const TOOL: Tool = Tool {
    variable: "AZURE_CONFIG_DIR",
    default_directory: ".azure",
    // With it, `az login --identity` signs in as the user of Cloud Shell.
    other_logins: &["ACC_CLOUD"],
    prepare,
};

const CONFIG: &str = "config";
const CLOUDS: &str = "clouds.config";
/// Without these caches, the first `az` loads every command and asks Microsoft for new versions.
const CACHES: [&str; 3] = ["commandIndex.json", "extensionIndex.json", "versionCheck.json"];
/// How the names of options with a secret end, as in `storage.key` and `batch.access_key`.
const SECRET_ENDINGS: [&str; 5] = ["key", "connection_string", "token", "password", "secret"];
/// Our name for a cloud that `az` does not know.
const REGISTERED_CLOUD: &str = "aztoken";

fn prepare(parent: &Path, credential: &Credential, command: &mut Command) -> io::Result<PathBuf> {
    // `az` looks above the working directory for a project's defaults, in directories with the name
    // of its own. So it is called `.azure` only in such a project: otherwise `~/.azure` would be found.
    let private = parent.join(if has_project_config() { TOOL.default_directory } else { "az" });
    fs::create_dir(&private)?;

    let mut clouds = read_ini(CLOUDS);
    let cloud = choose_cloud(&mut clouds, credential);
    clouds.write(private.join(CLOUDS))?;

    let mut config = read_ini(CONFIG);
    for section in config.get_mut_map().values_mut() {
        section
            .retain(|name, _| !SECRET_ENDINGS.iter().any(|it| name.to_lowercase().ends_with(it)));
    }
    config.remove_section("cloud");
    config.set("cloud", "name", Some(cloud));
    config.write(private.join(CONFIG))?;

    for (name, text) in CACHES.iter().filter_map(|name| Some((name, TOOL.read(name)?))) {
        fs::write(private.join(name), text)?;
    }
    // Bicep, which `az` would download again.
    TOOL.share(&["bin"], &private);
    let is_moved =
        env::var_os("AZURE_EXTENSION_DIR").is_some() || config.get("extension", "dir").is_some();
    if let Some(user) = TOOL.user_directory().filter(|_| !is_moved) {
        command.env("AZURE_EXTENSION_DIR", user.join("cliextensions"));
    }
    // Its uploader outlives `az`, and would make the directory again once it has been removed.
    command.env("AZURE_CORE_COLLECT_TELEMETRY", "false");
    if sys::ENCRYPTS_IN_KEYCHAIN {
        // The encrypted cache is one keychain entry, which every directory shares.
        command.env("AZURE_CORE_ENCRYPT_TOKEN_CACHE", "false");
    }
    Ok(private)
}

/// Whether `az config set --local` was used in the working directory or above it.
fn has_project_config() -> bool {
    let (here, user) = (env::current_dir().unwrap_or_default(), TOOL.user_directory());
    (here.ancestors().map(|directory| directory.join(TOOL.default_directory)))
        .take_while(|directory| Some(directory) != user.as_ref())
        .any(|directory| directory.join(CONFIG).is_file())
}

/// One of the user's files, read as Python's `configparser` reads it. A broken one counts as empty.
fn read_ini(name: &str) -> Ini {
    let mut ini = Ini::new_cs();
    ini.set_default_section("");
    ini.set_multiline(true);
    ini.set_inline_comment_symbols(Some(&[]));
    // The error may quote the file, which may hold a secret.
    if ini.read(TOOL.read(name).unwrap_or_default()).is_err() {
        log::warn!("az's file {name} is malformed, so the program does not get it");
    }
    ini
}

/// The name of the credential's cloud: a built-in one, one that the user registered, or else a new one.
fn choose_cloud(clouds: &mut Ini, credential: &Credential) -> String {
    let cloud = credential.cloud();
    if let Some(name) = cloud_name(&cloud) {
        return name.into();
    }
    let endpoints = [
        ("endpoint_active_directory", Some(credential.authority_host())),
        ("endpoint_resource_manager", cloud.resource_manager_endpoint()),
    ];
    let has_endpoints = |name: &String| {
        endpoints.iter().all(|(option, url)| {
            let registered = clouds.get(name, option);
            registered.as_deref().map(bare) == url.map(bare)
        })
    };
    if let Some(name) = clouds.sections().into_iter().filter(has_endpoints).min() {
        return name;
    }
    let vault = cloud.suffix(Service::KeyVault).map(|suffix| format!(".{suffix}"));
    let others = [
        ("endpoint_active_directory_resource_id", cloud.audience(Service::ResourceManager)),
        ("endpoint_microsoft_graph_resource_id", cloud.audience(Service::Graph)),
        ("suffix_storage_endpoint", cloud.suffix(Service::Storage)),
        ("suffix_keyvault_dns", vault.as_deref()),
    ];
    clouds.remove_section(REGISTERED_CLOUD);
    for (option, value) in endpoints.into_iter().chain(others).filter(|(_, it)| it.is_some()) {
        clouds.setstr(REGISTERED_CLOUD, option, value);
    }
    REGISTERED_CLOUD.into()
}

fn bare(url: &str) -> &str {
    url.trim_end_matches('/')
}
