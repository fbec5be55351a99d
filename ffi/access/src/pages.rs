//! A list that comes in pages.

use std::collections::HashSet;

use aztoken_core::ErrorKind;
use aztoken_core::http::Url;
use aztoken_core::json::Value;
use aztoken_settings::{Error, Result};

use crate::access::Access;
use crate::ids::stable_guid;
use crate::reply::malformed;
use crate::request::ApiRequest;

const MOST_PAGES: usize = 10_000;

impl Access {
    /// What `read` makes of each item on each page. Only one page is held at a time.
    pub(crate) async fn list<T>(
        &self,
        call: &ApiRequest<'_>,
        mut read: impl FnMut(Value<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let endpoint = self.endpoint(call.service).await?;
        let (mut items, mut seen, mut url) =
            (Vec::new(), HashSet::new(), [endpoint, &call.target].concat());
        loop {
            let reply = self.send_to(&url, call).await?;
            let page = reply.json()?;
            for item in page
                .get("value")
                .filter(|it| it.is_array())
                .ok_or_else(|| malformed("value"))?
                .elements()
            {
                items.push(read(item)?);
            }
            let next = page.text("nextLink").or(page.text("@odata.nextLink"));
            url = next.map(|it| it.to_string().replace(' ', "%20")).unwrap_or_default();
            if url.is_empty() {
                return Ok(items);
            }
            let origin = |url| {
                Url::parse(url)
                    .map(|url| (url.is_https(), url.host().to_ascii_lowercase(), url.port()))
            };
            let problem = match origin(&url) {
                other if other != origin(endpoint) => {
                    "the next page is on another host, which was not sent the token"
                }
                _ if !seen.insert(stable_guid(&[&url])) || seen.len() > MOST_PAGES => {
                    "the pages never end"
                }
                _ => continue,
            };
            return Err(Error::new(
                ErrorKind::Protocol,
                problem,
                "check the cloud's endpoints, and that no proxy answers for them",
            ));
        }
    }
}
