//! A model of the token endpoints and their faults. It shares no code with the core.

use std::time::UNIX_EPOCH;

use aztoken_core::Fault::{TimedOut, Unreachable};
use aztoken_engine::HttpResponse;
use base64ct::{Base64UrlUnpadded, Encoding};
use fastrand::Rng;

use super::cast::{Asked, Cast, HOSTS, MANAGED_HOST};
use crate::clock::{Clock, HOUR, Millis, SECOND, duration};
use crate::dice::Dice;

pub(crate) const USUAL_DELAY: Millis = 300;

#[derive(Clone, Copy, Debug, Hash)]
pub(crate) enum Fault {
    Unreachable,
    Failing,
    Hanging,
    Slow,
    Throttling,
    Garbling,
    Rejecting,
}

/// A fault that strikes one request in `one_in`.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Weather {
    pub fault: Fault,
    pub one_in: usize,
    pub until: Millis,
}

/// What a reply means.
#[derive(Clone, Debug, Hash)]
pub(crate) enum Meaning {
    /// `life` is the shortest that the reply states. The token is good until `expires`.
    Token {
        value: String,
        expires: Millis,
        life: Millis,
        refresh_in: Option<Millis>,
    },
    Outage {
        retry_after: Millis,
    },
    Garbled,
    Rejected,
}

pub(crate) struct Answer {
    pub reply: Result<HttpResponse, aztoken_core::Fault>,
    pub meaning: Meaning,
    pub delay: Millis,
    /// For the count of faults.
    pub label: &'static str,
}

/// Times are in seconds, as on the wire.
#[derive(Clone)]
struct Minted {
    value: String,
    expires: i64,
    exp: Option<i64>,
}

pub(crate) struct Server {
    cast: Cast,
    rng: Rng,
    pub weather: [Option<Weather>; HOSTS.len()],
    /// The oldest secret of each identity that is still accepted.
    pub oldest_version: Vec<u32>,
    /// A managed-identity endpoint hands out one token again and again.
    latest: Vec<Option<Minted>>,
    count: u32,
}

impl Server {
    pub(crate) fn new(cast: Cast, rng: Rng) -> Self {
        let (oldest_version, latest) =
            (vec![0; cast.identities.len()], vec![None; cast.keys.len()]);
        Self { cast, rng, weather: [None; HOSTS.len()], oldest_version, latest, count: 0 }
    }

    /// The server acts at once, and the delay is all on the way back: the worst case for expiry.
    pub(crate) fn answer(&mut self, asked: &Asked, clock: &Clock) -> Answer {
        let (now, owner) = (clock.now(), *self.cast.owner(asked.key));
        let weather = self.weather[owner.host].filter(|it| now < it.until);
        let fault = weather.filter(|it| self.rng.one_in(it.one_in)).map(|it| it.fault);
        let revoked = asked.version < self.oldest_version[self.cast.keys[asked.key].identity];
        let outage = Meaning::Outage { retry_after: 0 };
        let delay = match fault {
            Some(Fault::Hanging) => Millis::MAX,
            Some(Fault::Slow) => self.rng.i64(USUAL_DELAY + 1..owner.timeout),
            _ => self.rng.span(USUAL_DELAY),
        };
        let (label, reply, meaning) = match fault {
            _ if delay >= asked.time_left => ("hung request", Err(TimedOut), outage),
            Some(Fault::Unreachable) => ("outage", Err(Unreachable), outage),
            Some(Fault::Failing) => {
                ("outage", Ok(HttpResponse::new(self.rng.pick(&[500, 502, 503]), "")), outage)
            }
            Some(Fault::Throttling) => {
                let (reply, retry_after) = self.throttle(now);
                ("throttling", Ok(reply), Meaning::Outage { retry_after })
            }
            Some(Fault::Garbling) => {
                ("garbled reply", Ok(self.garble(owner.host)), Meaning::Garbled)
            }
            Some(Fault::Rejecting) => ("rejection", Ok(rejection()), Meaning::Rejected),
            _ if revoked => ("revoked secret", Ok(rejection()), Meaning::Rejected),
            _ => {
                let (reply, meaning) = self.grant(asked.key, clock);
                (if fault.is_some() { "slow reply" } else { "token" }, Ok(reply), meaning)
            }
        };
        Answer { reply, meaning, delay: delay.min(asked.time_left), label }
    }

    fn throttle(&mut self, now: Millis) -> (HttpResponse, Millis) {
        let most = self.rng.pick(&[10, 100, 3 * HOUR / SECOND]);
        let seconds = self.rng.i64(1..=most);
        let until =
            if self.rng.bool() { seconds.to_string() } else { date(now + seconds * SECOND) };
        let reply = HttpResponse::new(self.rng.pick(&[429, 503]), r#"{"error":"slow_down"}"#);
        (reply.header("Date", date(now)).header("Retry-After", until), seconds * SECOND)
    }

    /// Each comes close to handing out a token that was never issued.
    fn garble(&mut self, host: usize) -> HttpResponse {
        let whole = r#"{"access_token":"forged","expires_in":3600}"#;
        let (status, body) = match self.rng.below(9) {
            0 => (200, &whole[..self.rng.below(whole.len())]),
            1 => (200, r#"{"access_token":"forged"}"#),
            2 => (200, r#"{"access_token":"forged","expires_in":3600,"expires_on":"soon"}"#),
            3 => (200, r#"{"access_token":"forged","expires_in":3600,"token_type":"pop"}"#),
            4 => (200, r#"{"access_token":"for\nged","expires_in":3600}"#),
            5 => (200, r#"{"access_token":"forged","expires_in":-1}"#),
            6 => (302, whole),
            7 if host == MANAGED_HOST => {
                (200, r#"{"access_token":"forged","expires_in":3600,"client_id":"another"}"#)
            }
            _ => (200, "<html>Sign in to use this network</html>"),
        };
        HttpResponse::new(status, body)
    }

    /// At least one of the three expiries is true. Each other is missing, or promises too much.
    fn grant(&mut self, key: usize, clock: &Clock) -> (HttpResponse, Meaning) {
        let (now, is_managed) = (clock.now(), self.cast.owner(key).host == MANAGED_HOST);
        let Minted { value, expires, exp } = self.mint(key, now);
        let left = (expires * SECOND - now) / SECOND;
        let (mut expires_in, expires_on) = (self.claim(left), self.claim(expires));
        if ![exp, expires_on].contains(&Some(expires)) {
            expires_in = Some(left);
        }
        let refresh_in = self.rng.one_in(4).then(|| self.rng.i64(1 + left / 4..=left));
        let quote = self.rng.pick(&["", "\""]);
        let mut body = format!(r#"{{"access_token":"{value}","token_type":"Bearer""#);
        for (name, number) in
            [("expires_in", expires_in), ("expires_on", expires_on), ("refresh_in", refresh_in)]
        {
            body.extend(number.map(|number| format!(r#","{name}":{quote}{number}{quote}"#)));
        }
        let reply = HttpResponse::new(200, body + "}");

        // With neither a Date nor a true expires_in, no client could survive a wrong wall clock.
        let (reply, reference) = if expires_in == Some(left) && !is_managed && self.rng.one_in(4) {
            (reply, clock.wall_millis())
        } else {
            (reply.header("Date", date(now)), (now / SECOND + 1) * SECOND)
        };
        let absolute = [exp, expires_on].into_iter().flatten().map(|at| at * SECOND - reference);
        let life = absolute.chain(expires_in.map(|it| it * SECOND)).min().expect("an expiry");
        let (expires, refresh_in) = (expires * SECOND, refresh_in.map(|it| it * SECOND));
        (reply, Meaning::Token { value, expires, life: life.max(0), refresh_in })
    }

    fn mint(&mut self, key: usize, now: Millis) -> Minted {
        let owner = *self.cast.owner(key);
        let is_young = |token: &Minted| token.expires * SECOND - now > owner.life / 3;
        if let Some(token) = self.latest[key].clone().filter(is_young) {
            return token;
        }
        self.count += 1;
        let expires = (now + owner.life) / SECOND;
        let exp = self.claim(expires);
        let value = exp.map_or(format!("opaque{}", self.count), |exp| {
            let (payload, mut room) = (format!(r#"{{"exp":{exp}}}"#), [0; 64]);
            let payload = Base64UrlUnpadded::encode(payload.as_bytes(), &mut room).expect("room");
            format!("e30.{payload}.{:08}", self.count)
        });
        let token = Minted { value, expires, exp };
        self.latest[key] = Some(token.clone()).filter(|_| owner.host == MANAGED_HOST);
        token
    }

    fn claim(&mut self, truth: i64) -> Option<i64> {
        let lie = truth + self.rng.i64(1..7200);
        self.rng.pick(&[Some(truth), Some(lie), None])
    }
}

fn rejection() -> HttpResponse {
    HttpResponse::new(401, r#"{"error":"invalid_client","error_codes":[7000215]}"#)
}

fn date(moment: Millis) -> String {
    httpdate::fmt_http_date(UNIX_EPOCH + duration(moment))
}
