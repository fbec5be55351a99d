//! The way that a request would take, in words.

use aztoken_core::http::Request;

use super::Egress;
use super::tls::Tls;
use super::trust::{Anchor, Trust};
use crate::{Error, Result, join};

impl Egress {
    /// Its proxy and what it trusts, or why it would not be sent. This opens no connection.
    pub(crate) fn describe(&self, request: &Request<'_>) -> Result<String> {
        self.permit(request)?;
        let route = self.route(request)?;
        let proxy = route.proxy.map_or("no proxy".into(), |proxy| {
            format!("through the proxy {}:{}", proxy.origin.host, proxy.origin.port)
        });
        if !route.origin.tls {
            return Ok(format!("{proxy}, plain HTTP"));
        }
        if let Some(Ok(error)) = Tls::default().config(&route.trust).err().map(|it| it.downcast()) {
            return Err::<_, Error>(error);
        }
        Ok(format!("{proxy}, TLS trusts {}", trusted(&route.trust)))
    }
}

fn trusted(trust: &Trust) -> String {
    match &trust.anchor {
        Some(Anchor::File(path)) => format!("{path} alone"),
        Some(Anchor::Pem(_)) => "the cluster's CA alone".into(),
        Some(Anchor::Pin(_)) => "one pinned certificate".into(),
        None => {
            let file =
                trust.system.file.iter().map(|it| format!("{} (SSL_CERT_FILE)", it.display()));
            let directories = trust.system.directories.iter();
            let mut roots: Vec<_> = file
                .chain(directories.map(|it| format!("{} (SSL_CERT_DIR)", it.display())))
                .collect();
            if roots.is_empty() {
                roots.push("the system's roots".into());
            }
            join(roots.iter().chain(&trust.ca_file), " and ")
        }
    }
}
