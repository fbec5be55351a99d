//! A GitHub Actions job's OIDC token.

use serde::Deserialize;

use super::entra::{Assertion, with_assertion};
use super::issuer::Issuer;
use super::{App, Source};
use crate::error::problems;
use crate::flow::{Event, Pending};
use crate::http::{Peer, Url};
use crate::json::{self, Field, Text};
use crate::request::is_visible;

problems! {
    BAD_VARIABLES: Config, "the job's OIDC request URL or token is malformed",
        "pass on ACTIONS_ID_TOKEN_REQUEST_URL and ACTIONS_ID_TOKEN_REQUEST_TOKEN unchanged";
    DENIED: Rejected, "GitHub refused this job an OIDC token",
        "give the job the permission id-token: write; its request token ends with the job";
}

#[derive(Default, Deserialize)]
struct OidcReply<'a> {
    #[serde(borrow)]
    value: Field<Text<'a>>,
}

const GITHUB: Issuer = Issuer {
    assertion: |reply| json::read::<OidcReply<'_>>(reply).value.get(),
    refusal: |status| matches!(status, 401 | 403).then_some(&DENIED),
};

/// Proves `app`'s identity with a fresh OIDC token for `audience`. `url` and `token` are the job's
/// `ACTIONS_ID_TOKEN_REQUEST_URL` and `ACTIONS_ID_TOKEN_REQUEST_TOKEN`.
pub fn github_actions<'a>(
    app: App<'a>,
    url: &'a str,
    token: &'a str,
    audience: &'a str,
) -> impl Source + 'a {
    with_assertion(app, Assertion::Fresh, move |cx, event| {
        let Event::Start = event else { return GITHUB.conclude(cx, event) };
        let url = Url::parse(url).filter(|_| is_visible(token.as_bytes())).ok_or(&BAD_VARIABLES)?;
        let has_audience =
            url.target().split(['?', '&']).skip(1).any(|pair| pair.starts_with("audience="));
        let parts = cx.write(|out, _| {
            if has_audience {
                out.text(url.as_str());
            } else {
                out.open_query(url).text("audience=").encoded(audience.as_bytes());
            }
            let url = out.cut();
            out.authorization("Bearer", token.as_bytes()).header("Accept", b"application/json");
            [url, out.cut(), out.cut()]
        })?;
        Ok(Some(Pending::Http { post: false, peer: Peer::Service, parts }))
    })
}
