//! The way that a request would take, in words.

use aztoken::Result;
use aztoken::binding::check_roots;
use aztoken_core::http::{Headers, Peer, Request, Url};
use aztoken_settings::egress::{Anchor, Egress, Roots};
use aztoken_settings::text::join;

/// The proxy and the roots for `url`, or why nothing would be sent there. This opens no connection.
pub(super) fn describe(egress: &Egress, peer: Peer, url: Url<'_>) -> Result<String> {
    let mut request = Request::new("GET", url, Headers::default(), &[]);
    request.peer = peer;
    egress.permit(&request)?;
    let route = egress.route(&request)?;
    let proxy = route.proxy.map_or("no proxy".into(), |proxy| {
        format!("through the proxy {}:{}", proxy.server.host, proxy.server.port)
    });
    if !route.server.tls {
        return Ok(format!("{proxy}, plain HTTP"));
    }
    check_roots(&route.roots)?;
    Ok(format!("{proxy}, TLS trusts {}", trusted(&route.roots)))
}

fn trusted(roots: &Roots) -> String {
    match &roots.anchor {
        Some(Anchor::File(path)) => format!("{path} alone"),
        Some(Anchor::Pem(_)) => "the cluster's CA alone".into(),
        Some(Anchor::Pin(_)) => "one pinned certificate".into(),
        None => {
            let file =
                roots.system.file.iter().map(|it| format!("{} (SSL_CERT_FILE)", it.display()));
            let directories = roots.system.directories.iter();
            let mut places: Vec<_> = file
                .chain(directories.map(|it| format!("{} (SSL_CERT_DIR)", it.display())))
                .collect();
            if places.is_empty() {
                places.push("the system's roots".into());
            }
            join(places.iter().chain(&roots.ca_file), " and ")
        }
    }
}
