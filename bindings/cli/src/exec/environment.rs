//! The variables that lead the program to the broker, and to nothing else.

use std::env;
use std::process::Command;

use aztoken::Credential;
use aztoken_settings::Values;

use super::cloud;
use super::identity::Identity;
use crate::identity_variables;

const LOOPBACK: [&str; 2] = ["127.0.0.1", "localhost"];

pub(crate) struct Endpoint<'a> {
    pub(crate) terraform_url: &'a str,
    pub(crate) sdk_url: &'a str,
    pub(crate) secret: &'a str,
}

/// `values` are the settings that `credential` was built from.
pub(crate) fn prepare(
    command: &mut Command,
    credential: &Credential,
    values: &Values,
    identity: &Identity,
    endpoint: &Endpoint<'_>,
) {
    for variable in identity_variables::all() {
        command.env_remove(variable);
    }
    command.envs(cloud::variables(credential, values)).envs([
        ("ARM_USE_MSI", "true"),
        ("ARM_MSI_ENDPOINT", endpoint.terraform_url),
        ("IDENTITY_ENDPOINT", endpoint.sdk_url),
        ("IDENTITY_HEADER", endpoint.secret),
        // For go-autorest. Clients that know both pairs prefer the one above.
        ("MSI_ENDPOINT", endpoint.sdk_url),
        ("MSI_SECRET", endpoint.secret),
        // A refusal must not lead on to whoever is signed in to `az`.
        ("ARM_USE_CLI", "false"),
        ("AZURE_TOKEN_CREDENTIALS", "prod"),
    ]);
    let ids = [
        ("TENANT_ID", identity.tenant_id.as_deref()),
        ("CLIENT_ID", identity.client_id.as_deref()),
        ("SUBSCRIPTION_ID", credential.subscription_id()),
    ];
    for (name, id) in ids.into_iter().filter_map(|(name, id)| Some((name, id?))) {
        command.env(format!("ARM_{name}"), id).env(format!("AZURE_{name}"), id);
    }
    // Tools differ in which spelling they prefer, so a new one must not hide the other's hosts.
    for spellings in [["NO_PROXY", "no_proxy"], ["no_proxy", "NO_PROXY"]] {
        let mut lists = spellings.iter().filter_map(|name| env::var(name).ok());
        let hosts = lists.find(|hosts| !hosts.trim().is_empty()).unwrap_or_default();
        command.env(spellings[0], with_loopback(&hosts));
    }
}

fn with_loopback(hosts: &str) -> String {
    let mut hosts: Vec<_> = hosts.split(',').map(str::trim).filter(|it| !it.is_empty()).collect();
    // To curl and Python, `*` means every host only when it stands alone.
    if hosts != ["*"] {
        let missing: Vec<_> = LOOPBACK.into_iter().filter(|host| !hosts.contains(host)).collect();
        hosts.extend(missing);
    }
    hosts.join(",")
}
