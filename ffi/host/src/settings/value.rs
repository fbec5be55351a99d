//! One setting's value, and the checks that every way of giving it shares.

use std::path::Path;

use aztoken_core::http::Url;
use aztoken_core::{is_tenant, json};

use super::{Name, Seconds, SettingKind};
use crate::redact::looks_like_a_secret;
use crate::secret::Secret;
use crate::{Error, Result};

const LONGEST_TIMEOUT_SECONDS: u32 = 86_400;

#[derive(Clone, PartialEq)]
pub(crate) enum Value {
    Text(Secret),
    Flag(bool),
    Seconds(Seconds),
    List(Box<[String]>),
}

impl Value {
    /// Reads and checks the text of a flag or a variable.
    pub(crate) fn parse(name: Name, text: &str) -> Result<Self> {
        let value = match name.setting().kind() {
            SettingKind::Flag => match text.trim().to_ascii_lowercase().as_str() {
                "true" | "1" | "yes" => Self::Flag(true),
                "false" | "0" | "no" => Self::Flag(false),
                _ => return Err(wrong_type(name)),
            },
            SettingKind::Seconds => {
                Self::Seconds(Seconds::parse(text.trim()).ok_or_else(|| wrong_type(name))?)
            }
            SettingKind::List if name == Name::Command => Self::List(split_command(text)?.into()),
            SettingKind::List => Self::List(
                text.split([',', ';'])
                    .filter(|item| !item.trim().is_empty())
                    .map(Into::into)
                    .collect(),
            ),
            _ => Self::Text(text.into()),
        };
        value.checked(name)
    }

    pub(crate) fn path(name: Name, path: &Path) -> Result<Self> {
        let not_utf8 = || {
            Error::config(format!("{name} is not UTF-8"), "link to the file from a plainer path")
        };
        Ok(Self::Text(path.to_str().ok_or_else(not_utf8)?.into()))
    }

    /// The value trimmed, or an error that names the setting and never the value.
    pub(crate) fn checked(self, name: Name) -> Result<Self> {
        Ok(match self {
            Self::Text(text) => Self::Text(checked_text(name, &text)?.into()),
            Self::List(items) if items.is_empty() => return Err(empty(name)),
            // An argument may be anything, even empty.
            Self::List(words) if name == Name::Command => {
                checked_text(name, &words[0]).map(drop).map(|()| Self::List(words))?
            }
            Self::List(items) => Self::List(
                items
                    .iter()
                    .map(|item| checked_text(name, item).map(Into::into))
                    .collect::<Result<_>>()?,
            ),
            Self::Seconds(seconds)
                if !(1..=LONGEST_TIMEOUT_SECONDS * 1000).contains(&seconds.millis) =>
            {
                return Err(wrong_type(name));
            }
            other => other,
        })
    }

    /// A flag that is off says no more than one that is unset.
    pub(crate) fn is_on(&self) -> bool {
        *self != Self::Flag(false)
    }

    /// For a log or `Debug`.
    pub(crate) fn shown(&self, name: Name) -> String {
        match self {
            Self::Text(secret) if name.setting().kind() == SettingKind::Secret => {
                format!("{secret:?}")
            }
            // A broker's secret stands after the host, and a password before it.
            Self::Text(url) if name == Name::MsiEndpoint => {
                Url::parse(url).map_or("[not a URL]", |url| url.authority()).to_owned()
            }
            Self::Text(url) if name == Name::Proxy => {
                url.rsplit('@').next().unwrap_or_default().to_owned()
            }
            Self::Text(url)
                if matches!(
                    name,
                    Name::AuthorityHost | Name::MetadataHost | Name::KubernetesApi
                ) =>
            {
                let without_query = url.split('?').next().unwrap_or_default();
                without_query.rsplit('@').next().unwrap_or_default().to_owned()
            }
            Self::Text(text) => text.to_string(),
            Self::Flag(on) => on.to_string(),
            Self::Seconds(seconds) => seconds.to_string(),
            // Arguments may hold secrets.
            Self::List(words) if name == Name::Command => words[0].clone(),
            Self::List(items) => items.join(","),
        }
    }
}

fn checked_text(name: Name, text: &str) -> Result<&str> {
    let trimmed = text.trim_matches(|letter: char| letter.is_whitespace() || letter == '\u{feff}');
    if trimmed.is_empty() {
        return Err(empty(name));
    }
    // Spaces may be part of a secret, but a line ending is left over from its file.
    let text = if matches!(name, Name::ClientSecret | Name::CertificatePassword) {
        text.trim_end_matches(['\r', '\n'])
    } else {
        trimmed
    };
    let names_tenant = name == Name::TenantId || name == Name::AdditionalTenants && text != "*";
    let has_lines = matches!(name, Name::Certificate | Name::AccessToken);
    if !has_lines && text.chars().any(char::is_control) {
        Err(Error::config(
            format!("{name} holds a line break or a control character"),
            "give the value alone",
        ))
    } else if name == Name::ClientSecretFile && looks_like_a_secret(text) {
        let hint = "give the path of a file that holds it, or set AZURE_CLIENT_SECRET";
        Err(Error::config(format!("{name} looks like the secret itself"), hint))
    } else if name == Name::AccessTokenFile && looks_like_a_token(text) {
        let hint = "give the path of a file that holds it, or set AZTOKEN_ACCESS_TOKEN";
        Err(Error::config(format!("{name} looks like the token itself"), hint))
    } else if names_tenant && !is_tenant(text) {
        let hint = "use the directory (tenant) id, without quotes or a URL around it";
        Err(Error::config(format!("{name} is not a GUID, a domain name or a plain word"), hint))
    } else if name == Name::AllowedHosts
        && (text.contains(['/', '*', ',']) || text.matches(':').count() == 1)
    {
        Err(Error::config(
            format!("{name} holds something that is no host"),
            "list names or addresses, without scheme, port or wildcard",
        ))
    } else {
        Ok(text)
    }
}

/// A JSON array, or words as a shell would split them, with quotes and without expansion.
fn split_command(text: &str) -> Result<Vec<String>> {
    let words = match json::parse(text.as_bytes()).ok().filter(|json| json.is_array()) {
        Some(array) => array.elements().map(|word| Some(word.as_text()?.to_string())).collect(),
        None => shlex::split(text),
    };
    words.ok_or_else(|| {
        Error::config(
            "command has an open quote, or is no list of strings",
            r#"write it as ["program", "argument"]"#,
        )
    })
}

fn looks_like_a_token(text: &str) -> bool {
    text.contains(".eyJ") || text.starts_with("Bearer ") || text.starts_with("{\"")
}

fn empty(name: Name) -> Error {
    Error::config(format!("{name} is empty"), "give it a value, or leave it out")
}

pub(super) fn wrong_type(name: Name) -> Error {
    let expected = match name.setting().kind() {
        SettingKind::Flag => "true or false",
        SettingKind::Seconds => "a number of seconds above 0 and up to 86400",
        SettingKind::List => "a list of strings",
        _ => "a string",
    };
    Error::config(format!("{name} is not {expected}"), format!("set it to {expected}"))
}
