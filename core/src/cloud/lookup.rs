//! Finds a built-in cloud by a name, an authority or an audience. The names stand apart from the
//! tables, so that firmware which never looks a cloud up does not link them.

use core::fmt;

use super::{Cloud, Service, https_host, same_authority};

/// The tools whose name for a cloud people have to type into a configuration.
const TOOLS: [&str; 5] = ["terraform", "az", "go_autorest", "cloud_provider_azure", "gardener"];

struct Names {
    cloud: &'static Cloud<'static>,
    /// In the order of [`TOOLS`].
    in_tools: [Option<&'static str>; TOOLS.len()],
    /// From those tools, PowerShell, kubelogin, CAPZ and Python's SDK, or from common speech.
    aliases: &'static [&'static str],
}

static NAMES: &[Names] = &[
    Names {
        cloud: Cloud::PUBLIC,
        in_tools: [
            Some("public"),
            Some("AzureCloud"),
            Some("AzurePublicCloud"),
            Some("AzurePublicCloud"),
            Some("AzurePublic"),
        ],
        aliases: &["global", "AZURE_PUBLIC_CLOUD"],
    },
    Names {
        cloud: Cloud::US_GOVERNMENT,
        in_tools: [
            Some("usgovernment"),
            Some("AzureUSGovernment"),
            Some("AzureUSGovernmentCloud"),
            Some("AzureUSGovernmentCloud"),
            Some("AzureGovernment"),
        ],
        aliases: &[
            "usgovernmentl4",
            "USGov",
            "AZURE_US_GOVERNMENT",
            "USGovernmentCloud",
            "Fairfax",
        ],
    },
    Names {
        cloud: Cloud::US_GOVERNMENT_L5,
        in_tools: [Some("usgovernmentl5"), None, None, None, None],
        aliases: &["dod", "USGovDoD"],
    },
    Names {
        cloud: Cloud::CHINA,
        in_tools: [
            Some("china"),
            Some("AzureChinaCloud"),
            Some("AzureChinaCloud"),
            Some("AzureChinaCloud"),
            Some("AzureChina"),
        ],
        aliases: &["AZURE_CHINA_CLOUD", "Mooncake"],
    },
    Names {
        cloud: Cloud::BLEU,
        in_tools: [None, Some("AzureBleuCloud"), None, None, None],
        aliases: &["BleuCloud"],
    },
    Names { cloud: Cloud::DELOS, in_tools: [None; 5], aliases: &["DelosCloud"] },
    Names { cloud: Cloud::GOVSG, in_tools: [None; 5], aliases: &["GovSGCloud"] },
];

/// Microsoft Cloud Germany closed in 2021. Delos is another cloud, and does not inherit its names.
const RETIRED_NAMES: &[&str] = &["AzureGermanCloud", "german", "germany", "Blackforest"];
const RETIRED_AUTHORITY: &str = "login.microsoftonline.de";

/// Why a name or an authority gave no cloud.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LookupError {
    /// It belongs to no built-in cloud.
    Unknown,
    /// It belongs to Microsoft Cloud Germany, which closed in 2021.
    Retired,
}

impl fmt::Display for LookupError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unknown => "not a built-in cloud",
            Self::Retired => "Microsoft Cloud Germany closed in 2021",
        })
    }
}

impl core::error::Error for LookupError {}

impl Cloud<'static> {
    /// Finds a built-in cloud by its [name](Self::name), or by what Terraform, `az`, PowerShell,
    /// the SDKs or the Kubernetes providers call it. Letter case and surrounding space are ignored.
    pub fn by_name(name: &str) -> Result<&'static Self, LookupError> {
        let is_name = |known: &&str| known.eq_ignore_ascii_case(name.trim_ascii());
        let found = NAMES.iter().find(|Names { cloud, in_tools, aliases }| {
            is_name(&cloud.name) || in_tools.iter().flatten().chain(*aliases).any(is_name)
        });
        match found {
            Some(names) => Ok(names.cloud),
            None if RETIRED_NAMES.iter().any(is_name) => Err(LookupError::Retired),
            None => Err(LookupError::Unknown),
        }
    }

    /// Finds the built-in cloud that [has this authority](Self::has_authority). The two US
    /// Government levels share theirs, and it gives level 4.
    pub fn by_authority(host_or_url: &str) -> Result<&'static Self, LookupError> {
        match Self::built_in().find(|cloud| cloud.has_authority(host_or_url)) {
            Some(cloud) => Ok(cloud),
            None if same_authority(host_or_url, RETIRED_AUTHORITY) => Err(LookupError::Retired),
            None => Err(LookupError::Unknown),
        }
    }

    /// The built-in cloud that alone has this audience.
    pub(crate) fn by_audience(audience: &str) -> Option<&'static Self> {
        let host = https_host(audience)?;
        Self::built_in()
            .find(|cloud| cloud.service_at(host).is_some_and(|it| !it.may_share_audience()))
    }
}

impl Cloud<'_> {
    /// The other built-in cloud, and its service, that a scope or resource is meant for.
    ///
    /// A scope that might be right here gives `None`. That covers audiences that clouds may share,
    /// such as Storage's, and those of a cloud with the same authority: a DoD user who set only
    /// the authority gets level 4's table, and still needs level 5's Graph.
    pub fn foreign_owner(
        &self,
        scope_or_resource: &str,
    ) -> Option<(&'static Cloud<'static>, Service)> {
        let host = https_host(scope_or_resource)?;
        if self.service_at(host).is_some() {
            return None;
        }
        let (owner, service) =
            Cloud::built_in().find_map(|cloud| Some((cloud, cloud.service_at(host)?)))?;
        let might_be_right =
            service.may_share_audience() || owner.has_authority(self.authority_host);
        (!might_be_right).then_some((owner, service))
    }

    /// Pairs `terraform`, `az`, `go_autorest`, `cloud_provider_azure` and `gardener` with the name
    /// that each needs for this cloud, if it has one. A custom cloud has none.
    pub fn names_in_tools(&self) -> [(&'static str, Option<&'static str>); TOOLS.len()] {
        let names = NAMES.iter().find(|names| names.cloud == self);
        let mut in_tools = names.into_iter().flat_map(|names| names.in_tools);
        TOOLS.map(|tool| (tool, in_tools.next().flatten()))
    }
}
