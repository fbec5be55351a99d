//! A request's route, as the driver reads it.

use aztoken_settings::egress::{Anchor, OwnRoots, Roots, Route, Server, SystemRoots};
use aztoken_settings::secret::Secret;
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct RouteJson {
    server: ServerJson,
    proxy: Option<ServerJson>,
    proxy_authorization: Option<Secret>,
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
    /// `None` if the name is a file's path.
    text: Option<String>,
    keeps_last: bool,
}

pub(crate) fn describe(route: &Route) -> RouteJson {
    let proxy = route.proxy.as_ref();
    RouteJson {
        server: server(&route.server, &route.roots),
        proxy: proxy.map(|proxy| server(&proxy.server, &route.proxy_roots())),
        proxy_authorization: proxy.map(|proxy| proxy.authorization.clone()),
    }
}

fn server(server: &Server, roots: &Roots) -> ServerJson {
    let own = roots.own().map(|own| match own {
        OwnRoots::Pem { name, text } => {
            Pem { name: name.into(), text: Some(text.into()), keeps_last: false }
        }
        OwnRoots::File { path, keeps_last } => Pem { name: path.into(), text: None, keeps_last },
    });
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
