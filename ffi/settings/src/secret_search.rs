//! Finds the secrets in variables, settings and a program's arguments, by their names and in URLs.

use std::ffi::OsString;
use std::ops::Deref;

use aztoken_core::json;
use base64ct::{Base64, Encoding};
use zeroize::Zeroizing;

use crate::catalog::{Format, Name, SettingKind, is_azure_variable};
use crate::redact::looks_like_a_secret;
use crate::secret::Secret;
use crate::text::percent_decode;
use crate::value::Value;

/// A variable, an option, a JSON member or a query parameter whose name ends in one of these holds a secret.
const SECRET_NAMES: &[&str] = &[
    "secret",
    "password",
    "passphrase",
    "token",
    "assertion",
    CERTIFICATE,
    "identity_header",
    "api_key",
    "access_key",
    "private_key",
    "storage_key",
    "serviceprincipalkey",
    "service_principal_key",
    "_pat",
];
const CERTIFICATE: &str = "certificate";
/// In a query, so do these.
const SECRET_PARAMETERS: &[&str] = &["code", "key", "sig", "signature"];
/// A broker's secret is a segment of such a URL's path.
const ENDPOINT_NAMES: &[&str] = &["msi_endpoint", "identity_endpoint"];
/// A user name or a path segment of this many bytes is taken for a key.
const SHORTEST_KEY: usize = 16;
/// Up to this many lower-case letters may be an ordinary word, such as `password`.
const LONGEST_WORD: usize = 12;
const QUOTES: [char; 2] = ['"', '\''];
/// These end a shell's command, and `&` also a form's field.
const COMMAND_ENDS: [char; 6] = [';', '&', '|', '(', ')', '\n'];

/// The texts to strike out for a variable.
pub(crate) fn in_variable(name: &str, value: &str) -> Vec<Secret> {
    let mut search = Search { is_unrelated: !is_azure_variable(name), found: Vec::new() };
    search.named(name, value);
    search.found
}

/// The texts to strike out for a list of variables.
pub(crate) fn in_variables(variables: &[(OsString, OsString)]) -> Vec<Secret> {
    let in_one = |(name, value): &(OsString, OsString)| {
        in_variable(&name.to_string_lossy(), &value.to_string_lossy())
    };
    variables.iter().flat_map(in_one).collect()
}

/// The texts to strike out for a setting.
pub fn in_setting(name: Name, value: &Value) -> Vec<Secret> {
    let mut search = Search { is_unrelated: false, found: Vec::new() };
    match (value, name.setting().kind()) {
        (Value::Text(text), SettingKind::Secret) => search.add(&format!("{name}="), text, ""),
        (Value::Text(text), _) => search.urls(name.setting().name(), text),
        (Value::List(words), _) if name.setting().format == Format::Command => {
            search.arguments(&words[1..])
        }
        _ => {}
    }
    search.found
}

/// The texts to strike out for a file that holds the value of the setting `name`.
pub fn in_file(name: Name, content: &[u8]) -> Vec<Secret> {
    in_setting(name, &Value::Text(str::from_utf8(content).unwrap_or_default().into()))
}

struct Search {
    /// Whether the text is another tool's variable, where a password is often a word like `postgres`.
    is_unrelated: bool,
    found: Vec<Secret>,
}

impl Search {
    fn named(&mut self, name: &str, value: &str) {
        self.urls(name, value);
        self.json(value);
        if names_secret(name, value) {
            self.add(&format!("{name}="), value, "");
        }
    }

    /// As in `--password VALUE`, `--password=VALUE` and `PASSWORD=VALUE`.
    fn arguments(&mut self, words: &[impl Deref<Target = str>]) {
        for (option, value) in words.iter().zip(words.iter().skip(1)) {
            let is_value = !value.starts_with('-') && !is_expansion(value);
            if option.starts_with('-') && is_value && names_secret(option, value) {
                self.add(&format!("{} ", &**option), value, "");
            }
        }
        for word in words.iter().map(Deref::deref) {
            self.urls("", word);
            self.json(word);
            if looks_like_a_secret(word) {
                self.add("", word, "");
            }
            if let Some((name, value)) = word.split_once('=').filter(|(_, it)| !is_expansion(it)) {
                self.named(name, value);
            }
            if word.contains(|letter| is_separator(letter) || QUOTES.contains(&letter)) {
                self.arguments(&inner_words(word));
            }
        }
    }

    /// As in `{"clientSecret": "VALUE"}`.
    fn json(&mut self, text: &str) {
        let mut values: Vec<_> = json::parse(text.as_bytes()).into_iter().collect();
        while let Some(value) = values.pop() {
            values.extend(value.elements());
            for (name, member) in value.members() {
                match member.as_text() {
                    Some(text) => {
                        let text = Secret::from_json(text);
                        self.named(&name.to_string(), &text);
                    }
                    None => values.push(member),
                }
            }
        }
    }

    fn urls(&mut self, name: &str, text: &str) {
        // A proxy needs no scheme, and its password may hold any character.
        if ends_in(name, &["proxy"]) {
            return self.user(text.split_once("://").map_or(text, |(_, rest)| rest));
        }
        for rest in text.split("://").skip(1) {
            let url = rest.split([' ', '\t', '\n', '"', '\'']).next().unwrap_or_default();
            let (address, query) = url.split_once('?').unwrap_or((url, ""));
            let (authority, path) = address.split_once('/').unwrap_or((address, ""));
            self.user(authority);
            if ends_in(name, ENDPOINT_NAMES) {
                let keys = path.split('/').filter(|it| it.len() >= SHORTEST_KEY);
                self.found.extend(keys.map(Secret::from));
            }
            for (key, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
                if ends_in(key, SECRET_NAMES) || ends_in(key, SECRET_PARAMETERS) {
                    self.add(&format!("{key}="), value, "");
                    self.add(&format!("{key}="), &decoded(value), "");
                }
            }
        }
    }

    /// The `user:password` before a host: as it is written, decoded, and as HTTP's basic scheme
    /// sends it.
    fn user(&mut self, authority: &str) {
        let Some((user, _)) = authority.rsplit_once('@') else { return };
        let Some((name, password)) = user.split_once(':') else {
            return self.found.extend((user.len() >= SHORTEST_KEY).then(|| user.into()));
        };
        self.add(&format!("{name}:"), password, "@");
        self.add(&format!("{name}:"), &decoded(password), "@");
        let pair = decoded(user);
        let mut basic = Zeroizing::new(vec![0; Base64::encoded_len(pair.as_bytes())]);
        self.add("Basic ", Base64::encode(pair.as_bytes(), &mut basic).unwrap_or_default(), "");
    }

    /// `value` could be an ordinary word or number, such as `true`. To strike that out everywhere
    /// would spoil the text and give it away, so it then counts only between its neighbours.
    fn add(&mut self, before: &str, value: &str, after: &str) {
        let value = value.trim();
        let is_all = |class: fn(&u8) -> bool| value.as_bytes().iter().all(class);
        let is_ordinary = match value.len() {
            0 => return,
            1..6 => true,
            6..8 => is_all(u8::is_ascii_alphabetic) || is_all(u8::is_ascii_digit),
            8..=LONGEST_WORD => self.is_unrelated && is_all(u8::is_ascii_lowercase),
            _ => false,
        };
        self.found
            .push(if is_ordinary { [before, value, after].concat() } else { value.into() }.into());
    }
}

/// Whether the name is a secret's, and the value does not merely say where that is.
fn names_secret(name: &str, value: &str) -> bool {
    ends_in(name, SECRET_NAMES) && !(ends_in(name, &[CERTIFICATE]) && is_path(value))
}

/// Such as `$NAME`, `${name}` or `$(program)`, whose `$` may stand alone as a word.
fn is_expansion(value: &str) -> bool {
    value.strip_prefix('$').is_some_and(|rest| {
        rest.starts_with(['{', '(']) || rest.bytes().all(|it| it.is_ascii_uppercase() || it == b'_')
    })
}

/// A certificate in base64 has no dot, and starts with a letter.
fn is_path(certificate: &str) -> bool {
    !certificate.contains("-----") && (certificate.starts_with('/') || certificate.contains('.'))
}

/// The words of an argument that is itself a script or a form, without their quotes. An empty word
/// ends each command, so that its last option does not take the next command for a value.
fn inner_words(argument: &str) -> Vec<Secret> {
    let (mut words, mut open_quote) = (Vec::new(), None);
    let mut word = Zeroizing::new(String::with_capacity(argument.len()));
    for letter in argument.chars() {
        match open_quote {
            Some(quote) if letter == quote => open_quote = None,
            None if QUOTES.contains(&letter) => open_quote = Some(letter),
            None if is_separator(letter) => {
                words.extend((!word.is_empty()).then(|| word.as_str().into()));
                words.extend(COMMAND_ENDS.contains(&letter).then(Secret::default));
                word.clear();
            }
            _ => word.push(letter),
        }
    }
    words.push(word.as_str().into());
    words
}

fn is_separator(letter: char) -> bool {
    letter.is_whitespace() || COMMAND_ENDS.contains(&letter)
}

fn decoded(text: &str) -> Secret {
    str::from_utf8(&percent_decode(text)).unwrap_or_default().into()
}

/// In any letter case, and with `-` for `_`.
fn ends_in(name: &str, endings: &[&str]) -> bool {
    let plain = |byte: u8| if byte == b'-' { b'_' } else { byte.to_ascii_lowercase() };
    let backwards = |len| name.bytes().rev().take(len).map(plain);
    endings.iter().any(|ending| backwards(ending.len()).eq(ending.bytes().rev()))
}
