//! Where each kind of document keeps each value.

use super::error::{DocumentError, Result};
use crate::cloud::Service::{self, *};
use crate::json::{Text, Value};

/// One value, unescaped.
pub(super) type ShortText = heapless::String<255>;
/// Keys from the top, with dots between them.
pub(super) type Path = &'static str;

/// Of several paths for one service, the first that has a value counts.
pub(super) struct Shape {
    pub(super) authority: Path,
    pub(super) resource_manager: Path,
    pub(super) audiences: &'static [(Service, Path)],
    pub(super) suffixes: &'static [(Service, Path)],
}

/// Every version of ARM's metadata. Its `graph` is the retired Azure AD Graph, and is not read.
static ARM: Shape = Shape {
    authority: "authentication.loginEndpoint",
    resource_manager: "resourceManager",
    audiences: &[
        (ResourceManager, "authentication.audiences"),
        (Graph, "microsoftGraphResourceId"),
        (ApplicationInsights, "appInsightsResourceId"),
        (Batch, "batch"),
        (LogAnalytics, "logAnalyticsResourceId"),
        (OssRdbms, "ossrDbmsResourceId"),
        (Synapse, "synapseAnalyticsResourceId"),
    ],
    suffixes: &[
        (ContainerRegistry, "suffixes.acrLoginServer"),
        (KeyVault, "suffixes.keyVaultDns"),
        (ManagedHsm, "suffixes.mhsmDns"),
        (MariaDb, "suffixes.mariadbServerEndpoint"),
        (MySql, "suffixes.mysqlServerEndpoint"),
        (PostgreSql, "suffixes.postgresqlServerEndpoint"),
        (Sql, "suffixes.sqlServerHostname"),
        (Storage, "suffixes.storage"),
        (Synapse, "suffixes.synapseAnalytics"),
    ],
};

static AUTOREST: Shape = Shape {
    authority: "activeDirectoryEndpoint",
    resource_manager: "resourceManagerEndpoint",
    audiences: &[
        (ResourceManager, "tokenAudience"),
        (ResourceManager, "serviceManagementEndpoint"),
        (Graph, "resourceIdentifiers.microsoftGraph"),
        (Graph, "microsoftGraphEndpoint"),
        (Batch, "resourceIdentifiers.batch"),
        (Batch, "batchManagementEndpoint"),
        (CosmosDb, "resourceIdentifiers.cosmosDB"),
        (KeyVault, "resourceIdentifiers.keyVault"),
        (KeyVault, "keyVaultEndpoint"),
        (LogAnalytics, "resourceIdentifiers.operationalInsights"),
        (ManagedHsm, "resourceIdentifiers.managedHSM"),
        (ManagedHsm, "managedHSMEndpoint"),
        (OssRdbms, "resourceIdentifiers.ossRDBMS"),
        (ServiceBus, "resourceIdentifiers.serviceBus"),
        (Sql, "resourceIdentifiers.sqlDatabase"),
        (Storage, "resourceIdentifiers.storage"),
        (Synapse, "resourceIdentifiers.synapse"),
    ],
    suffixes: &[
        (ApiManagement, "apiManagementHostNameSuffix"),
        (ContainerRegistry, "containerRegistryDNSSuffix"),
        (CosmosDb, "cosmosDBDNSSuffix"),
        (KeyVault, "keyVaultDNSSuffix"),
        (ManagedHsm, "managedHSMDNSSuffix"),
        (MariaDb, "mariaDBDNSSuffix"),
        (MySql, "mySqlDatabaseDNSSuffix"),
        (PostgreSql, "postgresqlDatabaseDNSSuffix"),
        (ServiceBus, "serviceBusEndpointSuffix"),
        (Sql, "sqlDatabaseDNSSuffix"),
        (Storage, "storageEndpointSuffix"),
        (Synapse, "synapseEndpointSuffix"),
        (TrafficManager, "trafficManagerDNSSuffix"),
        (VmDns, "resourceManagerVMDNSSuffix"),
    ],
};

static AZ: Shape = Shape {
    authority: "endpoints.activeDirectory",
    resource_manager: "endpoints.resourceManager",
    audiences: &[
        (ResourceManager, "endpoints.activeDirectoryResourceId"),
        (Graph, "endpoints.microsoftGraphResourceId"),
        (ApplicationInsights, "endpoints.appInsightsResourceId"),
        (Batch, "endpoints.batchResourceId"),
        (LogAnalytics, "endpoints.logAnalyticsResourceId"),
        (OssRdbms, "endpoints.ossrdbmsResourceId"),
        (Synapse, "endpoints.synapseAnalyticsResourceId"),
    ],
    suffixes: &[
        (ContainerRegistry, "suffixes.acrLoginServerEndpoint"),
        (KeyVault, "suffixes.keyvaultDns"),
        (ManagedHsm, "suffixes.mhsmDns"),
        (MariaDb, "suffixes.mariadbServerEndpoint"),
        (MySql, "suffixes.mysqlServerEndpoint"),
        (PostgreSql, "suffixes.postgresqlServerEndpoint"),
        (Sql, "suffixes.sqlServerHostname"),
        (Storage, "suffixes.storageEndpoint"),
        (Synapse, "suffixes.synapseAnalyticsEndpoint"),
    ],
};

/// One cloud's object.
#[derive(Clone, Copy)]
pub(super) struct CloudObject<'a>(pub(super) Value<'a>);

impl<'a> CloudObject<'a> {
    /// Its shape, which the key of its authority tells.
    pub(super) fn shape(self) -> Result<&'static Shape> {
        for shape in [&ARM, &AUTOREST, &AZ] {
            if self.text(shape.authority)?.is_some() {
                return Ok(shape);
            }
        }
        Err(DocumentError::NoAuthority)
    }

    /// Keys match in any letter case, as they do in Go.
    pub(super) fn find(self, path: Path) -> Result<Option<Value<'a>>> {
        let mut value = self.0;
        for name in path.split('.') {
            let mut matches = value.members().filter(|(key, _)| key.is_ignoring_case(name));
            let Some((_, first)) = matches.next() else { return Ok(None) };
            if matches.any(|(_, other)| other.raw() != first.raw()) {
                return Err(DocumentError::Repeated(path));
            }
            value = first;
        }
        Ok(Some(value).filter(|value| !value.is_null()))
    }

    /// The trimmed string, or a list's first. `""` and go-autorest's `N/A` are absent.
    pub(super) fn text(self, path: Path) -> Result<Option<ShortText>> {
        let first =
            |value: Value<'a>| if value.is_array() { value.elements().next() } else { Some(value) };
        let Some(value) = self.find(path)?.and_then(first) else { return Ok(None) };
        let bad = DocumentError::BadValue(path);
        let whole: ShortText = value.as_text().and_then(Text::to_fixed).ok_or(bad)?;
        let text = whole.trim();
        let is_fit =
            |letter: char| letter.is_ascii_graphic() || path == "name" && !letter.is_control();
        if !text.chars().all(is_fit) {
            return Err(bad);
        }
        Ok(joined(&[text]).filter(|text| !text.eq_ignore_ascii_case("N/A")))
    }

    pub(super) fn first(
        self,
        paths: &[(Service, Path)],
        service: Service,
    ) -> Result<Option<ShortText>> {
        let paths = paths.iter().filter(|(other, _)| *other == service);
        paths.filter_map(|(_, path)| self.text(path).transpose()).next().transpose()
    }
}

/// The parts joined, unless that is empty or too long.
pub(super) fn joined(parts: &[&str]) -> Option<ShortText> {
    let mut text = ShortText::new();
    parts.iter().try_for_each(|part| text.push_str(part)).ok()?;
    Some(text).filter(|text| !text.is_empty())
}
