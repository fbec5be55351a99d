//! A token endpoint that uses shuttle's primitives, so threads may switch there too.

use aztoken_engine::{Exchange, HttpResponse};
use shuttle::sync::{Condvar, Mutex};

pub(crate) const SCOPE: &str = "api://a/.default";
pub(crate) const OTHER_SCOPE: &str = "api://b/.default";

#[derive(Default)]
pub(crate) struct Server {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    /// The scope of each request so far.
    asked: Vec<&'static str>,
    held: Option<&'static str>,
    rejects: bool,
}

impl Server {
    /// The nth token for [`OTHER_SCOPE`] is `bn`, and the nth for any other is `an`.
    pub(crate) fn answer(&self, exchange: &Exchange) -> HttpResponse {
        let is_other = String::from_utf8_lossy(exchange.request().body).contains("%2Fb%2F");
        let (scope, letter) = if is_other { (OTHER_SCOPE, 'b') } else { (SCOPE, 'a') };
        let mut state = self.state.lock().unwrap();
        state.asked.push(scope);
        let number = state.asked.iter().filter(|asked| **asked == scope).count();
        self.changed.notify_all();
        if self.changed.wait_while(state, |it| it.held == Some(scope)).unwrap().rejects {
            return HttpResponse::new(401, r#"{"error":"invalid_client"}"#);
        }
        HttpResponse::new(
            200,
            format!(r#"{{"access_token":"{letter}{number}","expires_in":3600}}"#),
        )
    }

    /// Requests for `scope` get no reply until another is held, or none.
    pub(crate) fn hold(&self, scope: Option<&'static str>) {
        self.state.lock().unwrap().held = scope;
        self.changed.notify_all();
    }

    pub(crate) fn reject(&self) {
        self.state.lock().unwrap().rejects = true;
    }

    pub(crate) fn requests(&self) -> usize {
        self.state.lock().unwrap().asked.len()
    }

    pub(crate) fn wait_for_requests(&self, count: usize) {
        drop(self.changed.wait_while(self.state.lock().unwrap(), |it| it.asked.len() < count));
    }
}
