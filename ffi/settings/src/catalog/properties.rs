//! The types of the properties on a setting's row.

use crate::source::Source;

/// What a setting holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SettingKind {
    /// One line of text.
    Text,
    /// Text that is never shown, and has no flag.
    Secret,
    /// A file's path.
    Path,
    /// True or false.
    Flag,
    /// A positive number of seconds.
    Seconds,
    /// Several texts.
    List,
}

/// The sources that use a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum UsedBy {
    All,
    /// Every source that proves an app.
    Apps,
    /// These alone, so that the setting implies the first of them that fits the other settings.
    Only(&'static [Source]),
}

/// How a setting's text, or each item of its list, is checked and shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Format {
    /// One line, trimmed.
    Line,
    /// Any number of lines.
    Lines,
    /// One line, whose outer spaces are kept.
    Password,
    /// A GUID, a domain name or a plain word.
    Tenant,
    /// A tenant, or `*`.
    TenantOrAny,
    /// A name or an address, without scheme or port.
    Host,
    /// A URL, shown without its user and query.
    Url,
    /// A URL whose password may hold any character, shown without its user.
    ProxyUrl,
    /// A URL whose path may be a secret, shown as its host and port.
    BrokerUrl,
    /// A path that must not look like a client secret.
    PathOfSecret,
    /// A path that must not look like an access token.
    PathOfToken,
    /// A program and its arguments, which may hold secrets. Only the program is checked and shown.
    Command,
}

/// Settings that exclude each other. A layer that has one of a group leaves no gap for the others.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Group {
    ClientSecret,
    Certificate,
    FederatedToken,
    AccessToken,
    CloudDocument,
    Roots,
    /// The ways to name a managed identity.
    Selector,
}
