//! A request's route, as the driver reads it.

use aztoken_engine::{FileRule, Outcome, Work, WorkError};
use aztoken_settings::egress::{Anchor, OwnRoots, Roots, Route, Server, SystemRoots};
use aztoken_settings::secret::Secret;
use aztoken_settings::system::IoError;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct RouteJson {
    server: ServerJson,
    proxy: Option<ServerJson>,
    proxy_authorization: Secret,
}

#[derive(Serialize)]
struct ServerJson {
    host: String,
    port: u16,
    stays_local: bool,
    /// `None` without TLS.
    trust: Option<Trust>,
}

#[derive(Serialize)]
struct Trust {
    server_name: Option<String>,
    pin: Option<[u8; 20]>,
    system: Option<SystemRoots>,
    own: Option<Pem>,
}

#[derive(Serialize)]
struct Pem {
    name: String,
    text: String,
    /// Why there is no text.
    unreadable: Option<String>,
    keeps_last: bool,
}

/// `perform` reads the files of roots. They are decoded here, as any other file is.
pub(crate) async fn describe<F>(route: &Route, perform: impl Fn(Work) -> F + Copy) -> RouteJson
where
    F: Future<Output = Result<Outcome, WorkError>>,
{
    let mut described = RouteJson {
        server: server(&route.server, &route.roots, perform).await,
        proxy: None,
        proxy_authorization: Secret::default(),
    };
    if let Some(proxy) = &route.proxy {
        described.proxy = Some(server(&proxy.server, &route.proxy_roots(), perform).await);
        described.proxy_authorization = proxy.authorization.clone();
    }
    described
}

async fn server<F>(server: &Server, roots: &Roots, perform: impl Fn(Work) -> F) -> ServerJson
where
    F: Future<Output = Result<Outcome, WorkError>>,
{
    let own = match roots.own().filter(|_| server.tls) {
        None => None,
        Some(OwnRoots::Pem { name, text }) => {
            Some(Pem { name: name.into(), text: text.into(), unreadable: None, keeps_last: false })
        }
        Some(OwnRoots::File { path, keeps_last }) => {
            let content = match perform(Work::Read { path: path.into(), rule: FileRule::Any }).await
            {
                Ok(Outcome::File(file)) => file.content(),
                other => Err(IoError::from(other.err().expect("a read gives a file"))),
            };
            let unreadable = content.as_ref().err().map(IoError::to_string);
            let text = String::from_utf8_lossy(&content.unwrap_or_default()).into();
            Some(Pem { name: path.into(), text, unreadable, keeps_last })
        }
    };
    let Roots { anchor, system, server_name, .. } = roots.clone();
    let trust = server.tls.then(|| Trust {
        server_name,
        pin: if let Some(Anchor::Pin(pin)) = anchor { Some(pin) } else { None },
        system: anchor.is_none().then_some(system),
        own,
    });
    ServerJson {
        host: server.host.clone(),
        port: server.port,
        stays_local: server.stays_local(),
        trust,
    }
}
