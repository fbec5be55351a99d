//! The source that other tools' variables choose. Each family keeps its own tool's order of methods.

use super::agreement::disagreement;
use super::choice::Choice;
use super::layers::Layers;
use crate::catalog::Name;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::source::Source;
use crate::values::Values;

const SDK_SELECTION: &str = "AZURE_TOKEN_CREDENTIALS";
const USE_AKS: &str = "ARM_USE_AKS_WORKLOAD_IDENTITY";
const USE_OIDC: &str = "ARM_USE_OIDC";
const USE_MSI: &str = "ARM_USE_MSI";
/// Variables that choose a source, and set nothing.
pub(super) const SWITCHES: [&str; 4] = [SDK_SELECTION, USE_AKS, USE_OIDC, USE_MSI];

/// The sources that `variable` can choose, if it is one of Terraform's switches and is on.
pub fn sources_switched_on(
    variable: &str,
    environment: &Environment<'_>,
) -> Option<&'static [Source]> {
    let sources: &[Source] = match variable {
        USE_AKS => &[Source::WorkloadIdentity],
        USE_OIDC => &[Source::WorkloadIdentity, Source::AzurePipelines, Source::GithubActions],
        USE_MSI => &[Source::ManagedIdentity],
        _ => return None,
    };
    flag(environment, variable).ok()??.then_some(sources)
}

/// The source that these variables, or else the machine, point to.
pub(super) fn choose(layers: &Layers, environment: &Environment<'_>) -> Result<Option<Choice>> {
    let selection = environment.get(SDK_SELECTION).map(|name| name.trim().to_ascii_lowercase());
    let named = |source| Ok(Some(Choice::named(source, SDK_SELECTION)));
    let app = || {
        by(&layers.azure, &[Name::ClientSecret], Source::ClientSecret)
            .or_else(|| by(&layers.azure, &[Name::CertificateFile], Source::ClientCertificate))
    };
    match selection.as_deref() {
        None | Some("prod") => {}
        Some("environmentcredential") => return Ok(app()),
        Some("workloadidentitycredential") => return named(Source::WorkloadIdentity),
        Some("managedidentitycredential") => return named(Source::ManagedIdentity),
        Some("azureclicredential" | "dev") => return named(Source::AzureCli),
        Some("azuredeveloperclicredential") => return named(Source::AzureDeveloperCli),
        Some(other) => {
            let hint = "use prod, dev, or the name of the environment, workload identity, managed identity, \
                        Azure CLI or Azure Developer CLI credential";
            let message = format!("{SDK_SELECTION} asks for {other:.64}, which is not supported");
            return Err(Error::config(message, hint).blaming(SDK_SELECTION));
        }
    }
    let sdk =
        app().or_else(|| by(&layers.azure, &[Name::FederatedTokenFile], Source::WorkloadIdentity));
    match (terraform(&layers.arm, environment)?, sdk) {
        // Terraform would not take the other family's client id, so it means another identity.
        (Some(arm), Some(sdk))
            if arm.source != sdk.source
                && layers.azure.has(Name::ClientId)
                && !layers.arm.has(Name::ClientId) =>
        {
            let shown = |choice: &Choice| format!("{} ({})", choice.reason(), choice.source);
            Err(disagreement(format!("{}, and {}", shown(&arm), shown(&sdk))).blaming(arm.by))
        }
        (Some(arm), _) => Ok(Some(Choice { by_terraform: true, ..arm })),
        (None, Some(sdk)) => Ok(Some(sdk)),
        (None, None) => {
            let may_use_cli =
                selection.is_none() && flag(environment, "ARM_USE_CLI")? != Some(false);
            Ok(by_machine(layers, environment, may_use_cli))
        }
    }
}

fn terraform(arm: &Values, environment: &Environment<'_>) -> Result<Option<Choice>> {
    let is_on = |variable| Ok::<_, Error>(flag(environment, variable)? == Some(true));
    let app = by(arm, &[Name::Certificate, Name::CertificateFile], Source::ClientCertificate)
        .or_else(|| by(arm, &[Name::ClientSecret, Name::ClientSecretFile], Source::ClientSecret));
    if app.is_some() {
        return Ok(app);
    }
    if is_on(USE_AKS)? {
        return Ok(Some(Choice::named(Source::WorkloadIdentity, USE_AKS)));
    }
    if is_on(USE_OIDC)? {
        let federated =
            by(arm, &[Name::FederatedToken, Name::FederatedTokenFile], Source::WorkloadIdentity)
                .or_else(|| by(arm, &[Name::ServiceConnectionId], Source::AzurePipelines));
        return Ok(federated.or_else(|| Some(Choice::implied(Source::GithubActions, USE_OIDC))));
    }
    Ok(is_on(USE_MSI)?.then(|| Choice::named(Source::ManagedIdentity, USE_MSI)))
}

/// `az` is whoever is signed in, so it is never taken for a client id that lacks its proof.
fn by_machine(layers: &Layers, environment: &Environment<'_>, may_use_cli: bool) -> Option<Choice> {
    let announced =
        |source, variable| environment.get(variable).map(|_| Choice::implied(source, variable));
    let has_client = layers.client_id_spelling().is_some();
    None.or_else(|| {
        announced(Source::GithubActions, "ACTIONS_ID_TOKEN_REQUEST_URL").filter(|_| has_client)
    })
    .or_else(|| announced(Source::ManagedIdentity, "IDENTITY_ENDPOINT"))
    .or_else(|| announced(Source::ManagedIdentity, "MSI_ENDPOINT"))
    .or_else(|| {
        (may_use_cli && !has_client).then(|| Choice::implied(Source::AzureCli, "no other identity"))
    })
}

/// `source`, if `layer` has one of `names`.
fn by(layer: &Values, names: &[Name], source: Source) -> Option<Choice> {
    names
        .iter()
        .find(|&&name| layer.has(name))
        .map(|&name| Choice::implied(source, &layer.spelling(name)))
}

fn flag(environment: &Environment<'_>, variable: &str) -> Result<Option<bool>> {
    match environment.get(variable).map(|value| value.trim().to_ascii_lowercase()).as_deref() {
        None => Ok(None),
        Some("true" | "t" | "1") => Ok(Some(true)),
        Some("false" | "f" | "0") => Ok(Some(false)),
        Some(_) => {
            let message = format!("{variable} is not true or false");
            Err(Error::config(message, "set it to true or false").blaming(variable))
        }
    }
}
