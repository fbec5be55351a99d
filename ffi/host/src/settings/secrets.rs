//! Finds the secrets in variables, settings and a program's arguments, by their names and in URLs.

use base64ct::{Base64, Encoding};

use super::{Name, Value};
use crate::SettingKind;
use crate::redact::percent_decode;
use crate::secret::Secret;

/// A variable, an option or a query parameter whose name ends in one of these holds a secret.
const SECRET_NAMES: &[&str] = &[
    "secret",
    "password",
    "passphrase",
    "token",
    "assertion",
    "certificate",
    "identity_header",
    "api_key",
    "access_key",
    "private_key",
    "storage_key",
    "_pat",
];
/// In a query, so do these.
const SECRET_PARAMETERS: &[&str] = &["code", "key", "sig", "signature"];
/// A broker's secret is a segment of such a URL's path.
const ENDPOINT_NAMES: &[&str] = &["msi_endpoint", "identity_endpoint"];
/// A user name or a path segment of this many bytes is taken for a key.
const SHORTEST_KEY: usize = 16;

/// The texts to strike out for a variable, or for anything else that has a name and a value.
pub(crate) fn in_variable(name: &str, value: &str) -> Vec<Secret> {
    let mut found = in_urls(name, value);
    if ends_in(name, SECRET_NAMES) {
        found.extend(distinctive(&format!("{name}="), value, ""));
    }
    found
}

pub(crate) fn in_setting(name: Name, value: &Value) -> Vec<Secret> {
    match (value, name.setting().kind()) {
        (Value::Text(text), SettingKind::Secret) => {
            distinctive(&format!("{name}="), text, "").into_iter().collect()
        }
        (Value::Text(text), _) => in_urls(name.setting().name(), text),
        (Value::List(words), _) if name == Name::Command => in_arguments(words),
        _ => Vec::new(),
    }
}

/// As in `--password VALUE`, `--password=VALUE` and `PASSWORD=VALUE`.
fn in_arguments(words: &[String]) -> Vec<Secret> {
    let mut found = Vec::new();
    for (before, word) in words.iter().zip(&words[1..]) {
        if before.starts_with('-') && ends_in(before, SECRET_NAMES) && !word.starts_with('-') {
            found.extend(distinctive(&format!("{before} "), word, ""));
        }
        found.extend(in_urls("", word));
        found.extend(word.split_once('=').into_iter().flat_map(|(name, it)| in_variable(name, it)));
    }
    found
}

fn in_urls(name: &str, text: &str) -> Vec<Secret> {
    // A proxy needs no scheme, and its password may hold any character.
    if ends_in(name, &["proxy"]) {
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        return rest.rsplit_once('@').map(|(user, _)| in_user(user)).unwrap_or_default();
    }
    let mut found = Vec::new();
    for rest in text.split("://").skip(1) {
        let url = rest.split([' ', '\t', '\n', '"', '\'']).next().unwrap_or_default();
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (authority, path) = address.split_once('/').unwrap_or((address, ""));
        found.extend(authority.rsplit_once('@').into_iter().flat_map(|(user, _)| in_user(user)));
        if ends_in(name, ENDPOINT_NAMES) {
            found.extend(path.split('/').filter(|it| it.len() >= SHORTEST_KEY).map(Secret::from));
        }
        for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            if ends_in(key, SECRET_NAMES) || ends_in(key, SECRET_PARAMETERS) {
                found.extend(distinctive(&format!("{key}="), value, ""));
                found.extend(distinctive(&format!("{key}="), &decoded(value), ""));
            }
        }
    }
    found
}

/// A URL's `user:password`: as it is written, decoded, and as HTTP's basic scheme sends it.
fn in_user(user: &str) -> Vec<Secret> {
    let Some((name, password)) = user.split_once(':') else {
        return (user.len() >= SHORTEST_KEY).then(|| user.into()).into_iter().collect();
    };
    let pair = decoded(user);
    let mut basic = zeroize::Zeroizing::new(vec![0; Base64::encoded_len(pair.as_bytes())]);
    let basic = Base64::encode(pair.as_bytes(), &mut basic).unwrap_or_default();
    let before = format!("{name}:");
    let written = [password, &decoded(password)].map(|it| distinctive(&before, it, "@"));
    written.into_iter().chain([distinctive("Basic ", basic, "")]).flatten().collect()
}

/// `value`, unless it could be an ordinary word or number, such as `true`. To strike that out
/// everywhere would spoil the text and give it away, so it counts only between its neighbours.
fn distinctive(before: &str, value: &str, after: &str) -> Option<Secret> {
    let value = value.trim();
    let is_plain = value.bytes().all(|it| it.is_ascii_alphabetic())
        || value.bytes().all(|it| it.is_ascii_digit());
    match value.len() {
        0 => None,
        len if len >= 8 || len >= 6 && !is_plain => Some(value.into()),
        _ => Some([before, value, after].concat().into()),
    }
}

fn decoded(text: &str) -> Secret {
    String::from_utf8(percent_decode(text)).unwrap_or_default().into()
}

/// In any letter case, and with `-` for `_`.
fn ends_in(name: &str, endings: &[&str]) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    let backwards = |len| name.bytes().rev().take(len).map(plain);
    endings.iter().any(|ending| backwards(ending.len()).eq(ending.bytes().rev()))
}
