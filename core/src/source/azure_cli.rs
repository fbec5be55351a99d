//! The account that is signed in to the Azure CLI.

use core::fmt::Display;

use super::developer_tool::{Tool, check_arguments};
use super::{Protocol, Source};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending};
use crate::json::{self, Value};
use crate::reply::{self, Expiry};
use crate::{UnixTime, date};

/// `az` renews a token that has less than five minutes left, so any that it prints has these.
const ASSURED_LIFE_MILLIS: u32 = 300_000;

problems! {
    pub(super) NOT_INSTALLED: Config, "az was not found on PATH",
        "install the Azure CLI and run az login, or set AZURE_TENANT_ID and AZURE_CLIENT_ID with \
         AZURE_CLIENT_SECRET or AZURE_FEDERATED_TOKEN_FILE, or set source";
    pub(super) SIGNED_OUT: InteractionRequired, "az is not signed in", "run az login";
    NO_CLAIMS: InteractionRequired, "az cannot carry claims",
        "run az login --claims-challenge with the challenge's base64 claims";
    BAD_OUTPUT: Protocol, "az did not print a token as JSON", "run az account get-access-token to see why";
}

const AZ: Tool = Tool {
    not_installed: &NOT_INSTALLED,
    signed_out: &SIGNED_OUT,
    advice: &["az login", "az account set"],
};

/// Gets tokens from `az account get-access-token`.
///
/// Before version 2.54 it gives the expiry in local time. `from_local_time` takes that, as
/// seconds since 1970 on the local calendar, and gives the real time if it knows the zone.
pub fn azure_cli<'a>(
    tenant_id: Option<&'a str>,
    subscription: Option<&'a str>,
    from_local_time: &'a dyn Fn(i64) -> Option<UnixTime>,
) -> impl Source + 'a {
    AzureCli { tenant_id, subscription, from_local_time }
}

struct AzureCli<'a> {
    tenant_id: Option<&'a str>,
    subscription: Option<&'a str>,
    from_local_time: &'a dyn Fn(i64) -> Option<UnixTime>,
}

impl Source for AzureCli<'_> {}

impl Protocol for AzureCli<'_> {
    fn advance(&self, cx: &mut Context<'_>, heard: Heard) -> Outcome<Pending> {
        if let Heard::Start = heard {
            return self.run(cx);
        }
        let output = AZ.output(cx, heard)?;
        cx.accept_output(output, &BAD_OUTPUT, &|output| {
            Some((output.text("accessToken")?, self.expiry(output)))
        })
    }
}

impl AzureCli<'_> {
    fn run(&self, cx: &mut Context<'_>) -> Outcome<Pending> {
        let request = cx.request;
        let tenant = request.tenant_id.or(self.tenant_id);
        check_arguments(&request, tenant, self.subscription)?;
        if request.claims.is_some() {
            return Err(&NO_CLAIMS);
        }
        // Every version takes a resource; only newer ones take a scope.
        let resource = request.resource().ok().filter(|resource| request.scopes != [*resource]);
        let [arguments, variables] = cx.write(|out, _| {
            out.words(&["az", "account", "get-access-token", "--output", "json"]);
            match resource {
                Some(resource) => out.words(&["--resource", resource]),
                None => out.words(&["--scope"]).words(request.scopes),
            };
            // It fails when it is given both.
            match (tenant, self.subscription) {
                (Some(tenant), _) => out.words(&["--tenant", tenant]),
                (_, Some(subscription)) => out.words(&["--subscription", subscription]),
                _ => out,
            };
            [out.cut(), out.words(&["AZURE_CORE_NO_COLOR=true"]).cut()]
        })?;
        Ok(Pending::Run { arguments, variables })
    }

    fn expiry(&self, output: Value<'_>) -> Expiry {
        let epoch =
            output.get("expires_on").and_then(Value::as_integer).map(UnixTime::from_seconds);
        let local =
            || (self.from_local_time)(date::parse_timestamp(&output.text("expiresOn")?.short()?)?);
        let on = epoch.or_else(local);
        Expiry { on, in_millis: on.is_none().then_some(ASSURED_LIFE_MILLIS), ..Expiry::default() }
    }
}

/// A subscription as the Azure CLI describes it.
#[derive(Clone, Copy)]
pub struct AzureAccount<'a>(Value<'a>);

impl<'a> AzureAccount<'a> {
    /// The command that prints one.
    pub const SHOW: &'static [&'static str] = &["az", "account", "show", "--output", "json"];

    /// From the output of [`SHOW`](Self::SHOW).
    pub fn parse(output: &'a [u8]) -> Option<Self> {
        reply::document(output).ok().map(Self)
    }

    /// From `azureProfile.json`: the `subscription` with that id or name, or else the default one.
    pub fn from_profile(profile: &'a [u8], subscription: Option<&str>) -> Option<Self> {
        let is_wanted = |entry: &Value<'_>| match subscription {
            Some(wanted) => ["id", "name"]
                .iter()
                .any(|key| entry.text(key).is_some_and(|it| it.is_ignoring_case(wanted))),
            None => entry.get("isDefault").and_then(Value::as_bool) == Some(true),
        };
        json::parse(profile).ok()?.get("subscriptions")?.elements().find(is_wanted).map(Self)
    }

    /// The tenant's id.
    pub fn tenant_id(&self) -> Option<impl Display + use<'a>> {
        self.0.text("tenantId")
    }

    /// The tenant's domain name, which newer versions note.
    pub fn tenant_domain(&self) -> Option<impl Display + use<'a>> {
        self.0.text("tenantDefaultDomain")
    }

    /// The subscription's id. A sign-in without one has its tenant's id in that place.
    pub fn subscription_id(&self) -> Option<impl Display + use<'a>> {
        self.0.text("id").filter(|id| {
            self.0.text("tenantId").is_none_or(|tenant| tenant.escaped() != id.escaped())
        })
    }

    /// The cloud, by the CLI's name for it.
    pub fn cloud(&self) -> Option<impl Display + use<'a>> {
        self.0.text("environmentName")
    }

    /// Who is signed in.
    pub fn user(&self) -> Option<impl Display + use<'a>> {
        self.0.get("user")?.text("name")
    }

    /// Which managed identity is signed in. All user-assigned ones have the same [`user`](Self::user).
    pub fn managed_identity(&self) -> Option<impl Display + use<'a>> {
        self.0.get("user")?.text("assignedIdentityInfo")
    }
}
