//! The account that is signed in to the Azure Developer CLI.

use super::developer_tool::{Tool, check_arguments};
use super::{Protocol, Source};
use crate::UnixTime;
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending};
use crate::reply::{self, Expiry};

problems! {
    pub(super) NOT_INSTALLED: Config, "azd was not found on PATH", "install the Azure Developer CLI and run azd auth login";
    pub(super) SIGNED_OUT: InteractionRequired, "azd is not signed in", "run azd auth login";
    BAD_OUTPUT: Protocol, "azd did not print a token as JSON", "run azd auth token to see why";
}

const AZD: Tool =
    Tool { not_installed: &NOT_INSTALLED, signed_out: &SIGNED_OUT, advice: &["azd auth login"] };

/// Gets tokens from `azd auth token`.
pub fn azure_developer_cli(tenant_id: Option<&str>) -> impl Source + '_ {
    DeveloperCli { tenant_id }
}

struct DeveloperCli<'a> {
    tenant_id: Option<&'a str>,
}

impl Source for DeveloperCli<'_> {}

impl Protocol for DeveloperCli<'_> {
    fn advance(&self, cx: &mut Context<'_>, heard: Heard) -> Outcome<Pending> {
        if let Heard::Start = heard {
            return self.run(cx);
        }
        let output = AZD.output(cx, heard)?;
        cx.accept_output(output, &BAD_OUTPUT, &|output| {
            let on = output.get("expiresOn").and_then(reply::timestamp).map(UnixTime::from_seconds);
            Some((output.text("token")?, Expiry { on, ..Expiry::default() }))
        })
    }
}

impl DeveloperCli<'_> {
    fn run(&self, cx: &mut Context<'_>) -> Outcome<Pending> {
        let request = cx.request;
        let tenant = request.tenant_id.or(self.tenant_id);
        check_arguments(&request, tenant, None)?;
        let [arguments, variables] = cx.write(|out, _| {
            out.words(&["azd", "auth", "token", "--output", "json", "--no-prompt"]);
            for scope in request.scopes {
                out.words(&["--scope", scope]);
            }
            if let Some(tenant) = tenant {
                out.words(&["--tenant-id", tenant]);
            }
            if let Some(claims) = request.claims {
                out.words(&["--claims"]).base64::<base64ct::Base64>(claims.as_bytes()).byte(0);
            }
            [out.cut(), out.words(&["NO_COLOR=true"]).cut()]
        })?;
        Ok(Pending::Run { arguments, variables })
    }
}
