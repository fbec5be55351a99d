//! The account that is signed in to the Azure Developer CLI.

use serde::Deserialize;

use super::Source;
use super::developer_tool::{Tool, check_arguments};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Event, Pending, source_from};
use crate::json::{self, Field, Text, Value};
use crate::reply::{self, Expiry};

problems! {
    NOT_INSTALLED: Config, "azd was not found on PATH", "install the Azure Developer CLI and run azd auth login", absence;
    SIGNED_OUT: InteractionRequired, "azd is not signed in", "run azd auth login", absence;
    BAD_OUTPUT: Protocol, "azd did not print a token as JSON", "run azd auth token to see why";
}

const AZD: Tool =
    Tool { not_installed: &NOT_INSTALLED, signed_out: &SIGNED_OUT, advice: &["azd auth login"] };

/// Gets tokens from `azd auth token`.
pub fn azure_developer_cli(tenant_id: Option<&str>) -> impl Source + '_ {
    source_from(move |cx, event| {
        if let Event::Start = event {
            return run(cx, tenant_id);
        }
        let output = AZD.output(cx, event)?;
        cx.accept_output(output, &BAD_OUTPUT, &|output| {
            let AzdOutput { token, expires_on } = json::read(output);
            let on = expires_on.get().and_then(reply::timestamp);
            Some((token.get()?, Expiry { on, ..Expiry::default() }))
        })
    })
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct AzdOutput<'a> {
    #[serde(borrow)]
    token: Field<Text<'a>>,
    expires_on: Field<Value<'a>>,
}

fn run(cx: &mut Context<'_>, tenant_id: Option<&str>) -> Outcome<Pending> {
    let request = cx.request;
    let tenant = request.tenant_id.or(tenant_id);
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
