//! The tokens that the authority and the programs hand out. Each holds a serial number, by which
//! the oracle knows it wherever it turns up.

use base64ct::{Base64UrlUnpadded, Encoding};

use super::cast::{AUDIENCES, Key, Person, Source};
use crate::clock::{Millis, SECOND};
use crate::journal::Moment;

const MARK: &str = "SERIAL";

/// One answer with a token. For a sign-in it has a refresh token too.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Grant {
    /// What was asked for.
    pub key: Key,
    /// `None` for an app.
    pub person: Option<Person>,
    pub expires: Millis,
    pub is_opaque: bool,
    pub is_for_other_tenant: bool,
    /// Whether a program's variable chose the account.
    pub is_from_wrapper: bool,
    /// For a sign-in: when the device code that it goes back to was asked for.
    pub prompted: Option<Moment>,
    /// The process that asked.
    pub process: usize,
}

impl Grant {
    pub(crate) fn access_token(&self, serial: usize) -> String {
        if self.is_opaque {
            return format!("opaque-{MARK}{serial}_");
        }
        let Key { tenant, audience, source } = self.key;
        let tenant = if self.is_for_other_tenant { tenant.other() } else { tenant };
        let name = self.person.map_or("app", Person::name);
        let whose = match source {
            Source::App => r#""appid":"app""#.into(),
            _ => format!(r#""upn":"{name}@example.com""#),
        };
        let (aud, tid, exp) = (AUDIENCES[audience], tenant.id(), self.expires / SECOND);
        let claims = format!(
            r#"{{"aud":"{aud}","tid":"{tid}","oid":"{name}-{tenant:?}","exp":{exp},{whose}}}"#
        );
        format!("e30.{}.{MARK}{serial}_", Base64UrlUnpadded::encode_string(claims.as_bytes()))
    }
}

pub(crate) fn refresh_token(serial: usize) -> String {
    format!("refresh-{MARK}{serial}_")
}

/// Names the account, whatever the tenant.
pub(crate) fn client_info(person: Person) -> String {
    let info = format!(r#"{{"uid":"{}","utid":"home"}}"#, person.name());
    Base64UrlUnpadded::encode_string(info.as_bytes())
}

/// Those of the access tokens and refresh tokens in `text`.
pub(crate) fn serials(text: &str) -> impl Iterator<Item = usize> {
    text.split(MARK).skip(1).filter_map(|rest| rest.split_once('_')?.0.parse().ok())
}

/// `text`, with one letter of each token changed, so that none has a serial number.
pub(crate) fn damage(text: &str) -> String {
    text.replace(MARK, "SERIAM")
}
