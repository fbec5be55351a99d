//! The private directory of the Azure Developer CLI.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use aztoken::Credential;
use serde_json::{Map, Value, json};

use super::tool::{Tool, cloud_name};
use crate::sys;

pub(super) const TOOL: Tool = Tool {
    variable: "AZD_CONFIG_DIR",
    default_directory: ".azd",
    // An editor's token endpoint, the user of Cloud Shell, and a Dev Box's Windows account.
    other_logins: &[
        "AZD_AUTH_CERT",
        "AZD_AUTH_ENDPOINT",
        "AZD_AUTH_KEY",
        "AZD_IN_CLOUDSHELL",
        "IsDevBox",
    ],
    prepare,
};

const CONFIG: &str = "config.json";
/// The secure parameters of projects. An environment that names a missing vault does not load.
const VAULTS: &str = "vaults";

/// Whether the user's `azd` has no login of its own, and asks `az` for tokens.
pub(super) fn delegates_to_az() -> bool {
    let config = Value::Object(read_config());
    // Go's spellings of true.
    matches!(
        config["auth"]["useAzCliAuth"].as_str(),
        Some("1" | "t" | "T" | "true" | "TRUE" | "True")
    )
}

fn prepare(parent: &Path, credential: &Credential, command: &mut Command) -> io::Result<PathBuf> {
    let private = parent.join("azd");
    fs::create_dir(&private)?;

    let mut config = read_config();
    // Older versions kept the account here, and newer ones still look for it.
    if let Some(Value::Object(auth)) = config.get_mut("auth") {
        auth.remove("account");
    }
    if let Some(name) = cloud_name(&credential.cloud()) {
        config.insert("cloud".into(), json!({"name": name}));
    }
    fs::write(private.join(CONFIG), Value::Object(config).to_string())?;

    // A project's first vault must outlive the private directory too.
    if let Some(user) = TOOL.user_directory().filter(|user| user.is_dir() || is_in_project())
        && let Err(error) = sys::create_private_directory(&user.join(VAULTS))
    {
        log::warn!("cannot make {VAULTS} in {}: {error}", user.display());
    }
    TOOL.share(&["bin", "extensions", VAULTS], &private);
    // Its uploader outlives `azd`, and would make the directory again once it has been removed.
    command.env("AZURE_DEV_COLLECT_TELEMETRY", "no");
    Ok(private)
}

/// The user's settings, which also list the extensions. A broken file counts as empty.
fn read_config() -> Map<String, Value> {
    TOOL.read(CONFIG).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn is_in_project() -> bool {
    let here = env::current_dir().unwrap_or_default();
    here.ancestors()
        .any(|it| ["azure.yaml", "azure.yml"].iter().any(|name| it.join(name).is_file()))
}
