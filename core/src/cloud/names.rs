//! What each ecosystem calls the built-in clouds. The names stand apart from the tables so that
//! firmware which never looks a cloud up does not link them.

use super::{Cloud, LookupError};
use Ecosystem::*;

#[derive(Clone, Copy, PartialEq)]
enum Ecosystem {
    Terraform,
    AzCli,
    AzPowerShell,
    GraphPowerShell,
    GoAutorest,
    CloudProviderAzure,
    Kubelogin,
    Capz,
    Gardener,
    Python,
    /// Names that people use but no tool accepts: read them, never print them.
    InputOnly,
}

/// A cloud's names in each ecosystem, the usual one first.
type Names = &'static [(Ecosystem, &'static [&'static str])];

static BUILT_IN: &[(&Cloud<'static>, Names)] = &[
    (
        Cloud::PUBLIC,
        &[
            (Terraform, &["public", "global"]),
            (AzCli, &["AzureCloud"]),
            (AzPowerShell, &["AzureCloud"]),
            (GraphPowerShell, &["Global"]),
            (GoAutorest, &["AzurePublicCloud", "AzureCloud"]),
            (CloudProviderAzure, &["AzurePublicCloud", "AzureCloud"]),
            (Kubelogin, &["AzurePublicCloud", "AzureCloud", "AzurePublic"]),
            (Capz, &["AzurePublicCloud"]),
            (Gardener, &["AzurePublic"]),
            (Python, &["AZURE_PUBLIC_CLOUD"]),
        ],
    ),
    (
        Cloud::US_GOVERNMENT,
        &[
            (Terraform, &["usgovernment", "usgovernmentl4"]),
            (AzCli, &["AzureUSGovernment"]),
            (AzPowerShell, &["AzureUSGovernment"]),
            (GraphPowerShell, &["USGov"]),
            (GoAutorest, &["AzureUSGovernmentCloud", "AzureUSGovernment"]),
            (CloudProviderAzure, &["AzureUSGovernmentCloud", "AzureUSGovernment"]),
            (Kubelogin, &["AzureUSGovernmentCloud", "AzureUSGovernment"]),
            (Capz, &["AzureUSGovernmentCloud"]),
            (Gardener, &["AzureGovernment"]),
            (Python, &["AZURE_US_GOVERNMENT"]),
            (InputOnly, &["USGovernmentCloud", "Fairfax"]),
        ],
    ),
    (
        Cloud::US_GOVERNMENT_L5,
        &[(Terraform, &["usgovernmentl5", "dod"]), (GraphPowerShell, &["USGovDoD"])],
    ),
    (
        Cloud::CHINA,
        &[
            (Terraform, &["china"]),
            (AzCli, &["AzureChinaCloud"]),
            (AzPowerShell, &["AzureChinaCloud"]),
            (GraphPowerShell, &["China"]),
            (GoAutorest, &["AzureChinaCloud"]),
            (CloudProviderAzure, &["AzureChinaCloud"]),
            (Kubelogin, &["AzureChinaCloud"]),
            (Capz, &["AzureChinaCloud"]),
            (Gardener, &["AzureChina"]),
            (Python, &["AZURE_CHINA_CLOUD"]),
            (InputOnly, &["Mooncake"]),
        ],
    ),
    (Cloud::BLEU, &[(AzCli, &["AzureBleuCloud"]), (GraphPowerShell, &["BleuCloud"])]),
    (Cloud::DELOS, &[(GraphPowerShell, &["DelosCloud"])]),
    (Cloud::GOVSG, &[(GraphPowerShell, &["GovSGCloud"])]),
];

/// Microsoft Cloud Germany closed in 2021. Delos is another cloud, and does not inherit its names.
const RETIRED_NAMES: &[&str] = &["AzureGermanCloud", "german", "germany", "Blackforest"];
pub(super) const RETIRED_AUTHORITY: &str = "login.microsoftonline.de";

/// The tools whose name for a cloud people have to type into a configuration.
const TOOLS: [(&str, Ecosystem); 5] = [
    ("terraform", Terraform),
    ("az", AzCli),
    ("go_autorest", GoAutorest),
    ("cloud_provider_azure", CloudProviderAzure),
    ("gardener", Gardener),
];

impl Cloud<'_> {
    /// Pairs `terraform`, `az`, `go_autorest`, `cloud_provider_azure` and `gardener` with the name
    /// that each needs for this cloud, if it has one. A custom cloud has none.
    #[doc(hidden)]
    pub fn names_in_tools(&self) -> [(&'static str, Option<&'static str>); TOOLS.len()] {
        let names = BUILT_IN.iter().find(|&&(cloud, _)| cloud == self).map(|&(_, names)| names);
        TOOLS.map(|(tool, ecosystem)| {
            let known = names.into_iter().flatten().find(|(other, _)| *other == ecosystem);
            (tool, known.and_then(|(_, names)| names.first().copied()))
        })
    }
}

pub(super) fn find(name: &str) -> Result<&'static Cloud<'static>, LookupError> {
    let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(name));
    let found = BUILT_IN.iter().find(|(cloud, names)| {
        is_among(&[cloud.name]) || names.iter().any(|(_, names)| is_among(names))
    });
    match found {
        Some(&(cloud, _)) => Ok(cloud),
        None if is_among(RETIRED_NAMES) => Err(LookupError::Retired),
        None => Err(LookupError::Unknown),
    }
}
