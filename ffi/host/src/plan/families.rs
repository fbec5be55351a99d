//! Other tools' variables. Each family keeps its own tool's order of methods.

use aztoken_core::cloud::Cloud;

use super::choice::Choice;
use super::layers::Layers;
use super::values::Values;
use crate::settings::{Environment, Name};
use crate::{Error, Result, Source};

/// The Azure SDKs' and go-autorest's. The first that is set wins.
pub(super) const AZURE: &[(&str, Name)] = &[
    ("AZURE_TENANT_ID", Name::TenantId),
    ("AZURE_CLIENT_ID", Name::ClientId),
    ("AZURE_SUBSCRIPTION_ID", Name::SubscriptionId),
    ("AZURE_ENVIRONMENT", Name::Cloud),
    ("AZURE_CLOUD", Name::Cloud),
    (CLOUD_NAME, Name::Cloud),
    ("AZURE_ADDITIONALLY_ALLOWED_TENANTS", Name::AdditionalTenants),
    ("AZURE_CLIENT_SECRET", Name::ClientSecret),
    ("AZURE_CLIENT_CERTIFICATE_PATH", Name::CertificateFile),
    ("AZURE_CERTIFICATE_PATH", Name::CertificateFile),
    ("AZURE_CLIENT_CERTIFICATE_PASSWORD", Name::CertificatePassword),
    ("AZURE_CERTIFICATE_PASSWORD", Name::CertificatePassword),
    ("AZURE_CLIENT_SEND_CERTIFICATE_CHAIN", Name::SendCertificateChain),
    ("AZURE_FEDERATED_TOKEN_FILE", Name::FederatedTokenFile),
];

/// Terraform's.
pub(super) const ARM: &[(&str, Name)] = &[
    ("ARM_TENANT_ID", Name::TenantId),
    ("ARM_CLIENT_ID", Name::ClientId),
    ("ARM_SUBSCRIPTION_ID", Name::SubscriptionId),
    ("ARM_ENVIRONMENT", Name::Cloud),
    ("ARM_METADATA_HOSTNAME", Name::MetadataHost),
    ("ARM_AUXILIARY_TENANT_IDS", Name::AdditionalTenants),
    ("ARM_CLIENT_CERTIFICATE", Name::Certificate),
    ("ARM_CLIENT_CERTIFICATE_PATH", Name::CertificateFile),
    ("ARM_CLIENT_CERTIFICATE_PASSWORD", Name::CertificatePassword),
    ("ARM_CLIENT_SECRET", Name::ClientSecret),
    ("ARM_CLIENT_SECRET_FILE_PATH", Name::ClientSecretFile),
    ("ARM_OIDC_TOKEN", Name::FederatedToken),
    ("ARM_OIDC_TOKEN_FILE_PATH", Name::FederatedTokenFile),
    ("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", Name::ServiceConnectionId),
    ("ARM_OIDC_AZURE_SERVICE_CONNECTION_ID", Name::ServiceConnectionId),
    ("ARM_MSI_ENDPOINT", Name::MsiEndpoint),
];

/// Velero's and `az`'s name for the cloud.
pub(super) const CLOUD_NAME: &str = "AZURE_CLOUD_NAME";

const SDK_SELECTION: &str = "AZURE_TOKEN_CREDENTIALS";

/// The source that these variables, or else the machine, point to.
pub(super) fn choose(layers: &Layers, environment: &Environment) -> Result<Option<Choice>> {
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
            return Err(Error::config(
                format!("{SDK_SELECTION} asks for {other:.64}, which is not supported"),
                hint,
            ));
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
            Err(disagreement(format!(
                "{} ({}), and {} ({})",
                arm.reason, arm.source, sdk.reason, sdk.source
            )))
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

fn terraform(arm: &Values, environment: &Environment) -> Result<Option<Choice>> {
    let is_on = |variable| Ok::<_, Error>(flag(environment, variable)? == Some(true));
    let app = by(arm, &[Name::Certificate, Name::CertificateFile], Source::ClientCertificate)
        .or_else(|| by(arm, &[Name::ClientSecret, Name::ClientSecretFile], Source::ClientSecret));
    if app.is_some() {
        return Ok(app);
    }
    if is_on("ARM_USE_AKS_WORKLOAD_IDENTITY")? {
        return Ok(Some(Choice::named(Source::WorkloadIdentity, "ARM_USE_AKS_WORKLOAD_IDENTITY")));
    }
    if is_on("ARM_USE_OIDC")? {
        let federated =
            by(arm, &[Name::FederatedToken, Name::FederatedTokenFile], Source::WorkloadIdentity)
                .or_else(|| by(arm, &[Name::ServiceConnectionId], Source::AzurePipelines));
        return Ok(
            federated.or_else(|| Some(Choice::implied(Source::GithubActions, "ARM_USE_OIDC")))
        );
    }
    Ok(is_on("ARM_USE_MSI")?.then(|| Choice::named(Source::ManagedIdentity, "ARM_USE_MSI")))
}

/// `az` is whoever is signed in, so it is never taken for a client id that lacks its proof.
fn by_machine(layers: &Layers, environment: &Environment, may_use_cli: bool) -> Option<Choice> {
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

fn by(layer: &Values, names: &[Name], source: Source) -> Option<Choice> {
    names
        .iter()
        .find(|&&name| layer.has(name))
        .map(|&name| Choice::implied(source, &layer.spelling(name)))
}

fn flag(environment: &Environment, variable: &str) -> Result<Option<bool>> {
    match environment.get(variable).map(|value| value.trim().to_ascii_lowercase()).as_deref() {
        None => Ok(None),
        Some("true" | "t" | "1") => Ok(Some(true)),
        Some("false" | "f" | "0") => Ok(Some(false)),
        Some(_) => Err(Error::config(
            format!("{variable} is not true or false"),
            "set it to true or false",
        )),
    }
}

/// Refuses two families that name different tenants, clients or clouds.
pub(super) fn check_agreement(azure: &Values, arm: &Values) -> Result<()> {
    for name in [Name::TenantId, Name::ClientId, Name::Cloud] {
        let (Some(one), Some(other)) = (azure.text(name), arm.text(name)) else { continue };
        if !is_same(name, one, other) {
            return Err(disagreement(format!(
                "{} is {one:.64}, and {} is {other:.64}",
                azure.spelling(name),
                arm.spelling(name)
            )));
        }
    }
    Ok(())
}

/// Refuses an `AZURE_CLOUD_NAME` that lost to another variable with another cloud.
pub(super) fn check_cloud_name(azure: &Values, environment: &Environment) -> Result<()> {
    match (azure.text(Name::Cloud), environment.get(CLOUD_NAME)) {
        (Some(used), Some(lost)) if !is_same(Name::Cloud, used, lost.trim()) => {
            let (winner, lost) = (azure.spelling(Name::Cloud), lost.trim());
            let message = format!("{winner} is {used:.64}, but {CLOUD_NAME} is {lost:.64}");
            Err(Error::config(message, "unset one, or set cloud"))
        }
        _ => Ok(()),
    }
}

fn is_same(name: Name, one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
        || name == Name::Cloud
            && Cloud::by_name(one).is_ok_and(|one| Cloud::by_name(other) == Ok(one))
}

fn disagreement(how: String) -> Error {
    Error::config(
        format!("AZURE_* and ARM_* name different identities: {how}"),
        "unset one family, or give the settings explicitly",
    )
}
