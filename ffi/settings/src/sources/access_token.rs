//! Access tokens that were got elsewhere. Their claims tell the identity and the cloud.

use std::fmt::Display;

use aztoken_core::UnixTime;
use aztoken_core::cloud::Cloud;
use aztoken_core::source::{self, Holder, Material, supplied};

use super::common::{
    CoreSource, Evidence, FetchInputs, Persistence, ResolvedSource, Resolver, Rules, TenantChoice,
    TenantUse, ValueOrFile,
};
use crate::catalog::Name;
use crate::cloud::CloudTable;
use crate::error::{Error, Result};
use crate::principal::{Principal, with_claims};
use crate::secret::Secret;
use crate::value::Value;
use crate::values::{Origin, Values};

pub(crate) struct AccessToken {
    pub(crate) tokens: ValueOrFile,
    /// What came through a pipe, which can be read only once.
    piped: Option<Secret>,
    expires_on: Option<UnixTime>,
    /// Of the tokens that were at hand when the credential was built.
    pub(crate) principal: Option<Principal>,
    /// False if only a token told the client id. Other apps' tokens are then served too.
    is_client_id_given: bool,
}

impl ResolvedSource for AccessToken {
    fn rules() -> Rules {
        Rules {
            tenant_use: TenantUse::WithInline(Name::AccessToken),
            tenant_choice: TenantChoice::AmongTokens,
            takes_supplied_tokens: true,
            ..Rules::default()
        }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        let (inline, file) = (Name::AccessToken, Name::AccessTokenFile);
        resolver.require(&[&[inline, file]])?;
        let expires_on = expires_on(resolver.values)?;
        let is_client_id_given = resolver.values.has(Name::ClientId);
        let (name, text, is_piped) = match resolver.values.text(file) {
            Some(path) => read(resolver, path).map(|(text, is_piped)| (file, text, is_piped))?,
            None => (inline, resolver.values.text(inline).unwrap_or_default().into(), false),
        };
        let piped = resolver.inputs.note("piped tokens", is_piped.then_some(&*text));
        let principal = adopt_claims(resolver, name, &text)?;
        let tokens = ValueOrFile::take(resolver, inline, file)?;
        Ok(Self { tokens, piped, expires_on, principal, is_client_id_given })
    }

    fn with_core<T>(
        &self,
        mut fetch: FetchInputs<'_>,
        with: impl FnOnce(&dyn CoreSource) -> T,
    ) -> T {
        fetch.client_id = fetch.client_id.filter(|_| self.is_client_id_given);
        let tokens = self.piped.as_deref().map_or(self.tokens.borrowed(), Material::Value);
        with(&source::access_token(tokens, self.expires_on, fetch.holder(), &fetch.cloud))
    }

    fn secret_settings(&self) -> Vec<(Name, &str)> {
        self.tokens.secret_setting(Name::AccessToken)
    }

    fn evidence(&self) -> Evidence {
        if self.principal.is_some() { Evidence::Machine } else { Evidence::None }
    }

    fn persistence(&self) -> Persistence {
        Persistence::Nothing
    }
}

/// The file's text, and whether it came through a pipe.
fn read(resolver: &Resolver<'_, '_>, path: &str) -> Result<(Secret, bool)> {
    let path = resolver.environment.absolute(path)?;
    let unreadable = |cause: &dyn Display| {
        Error::config(
            format!("cannot read {path}: {cause}"),
            "write access_token_file first: the identity comes from its tokens",
        )
    };
    let file = resolver.answers.file(path.as_ref())?.map_err(|error| unreadable(&error))?;
    let is_piped = !file.is_regular;
    let content = file.content().map_err(|error| unreadable(&error))?;
    let text = str::from_utf8(&content).map_err(|_| unreadable(&"it is not text"))?;
    Ok((text.into(), is_piped))
}

/// Fills in the ids and the cloud from the tokens in `text`, which the setting `name` gave.
/// Returns the first principal among them that fits the ids that were set.
fn adopt_claims(
    resolver: &mut Resolver<'_, '_>,
    name: Name,
    text: &str,
) -> Result<Option<Principal>> {
    let values = &*resolver.values;
    let mut holder = Holder::default();
    holder.tenant_id = values.text(Name::TenantId);
    holder.client_id = values.text(Name::ClientId);
    let (mut own, mut stranger, mut clouds) = (None, None, Vec::new());
    for entry in supplied::entries(text.as_bytes()) {
        let entry = entry.map_err(|error| {
            Error::config(format!("{}: {error}", values.spelling(name)), error.hint())
        })?;
        with_claims(entry.token, |claims| {
            let slot = if holder.admits(claims) { &mut own } else { &mut stranger };
            slot.get_or_insert_with(|| Principal::from_claims(claims));
            clouds.extend(supplied::cloud_of(claims));
        });
    }
    if let (None, Some(stranger)) = (&own, stranger) {
        return Err(contradiction(values, &stranger));
    }
    adopt_cloud(resolver, &clouds)?;
    if let Some(own) = &own {
        resolver.values.fill(Name::TenantId, own.tenant_id.as_deref(), Origin::Implied)?;
        resolver.values.fill(Name::ClientId, own.client_id.as_deref(), Origin::Implied)?;
        resolver.inputs.note("token holder", own.id());
    }
    Ok(own)
}

fn expires_on(values: &Values) -> Result<Option<UnixTime>> {
    let parse = |text| {
        supplied::parse_time(text).ok_or_else(|| {
            Error::config(
                format!("{} is not a time", values.spelling(Name::ExpiresOn)),
                "give seconds since 1970, or a date such as 2030-01-01T12:00:00Z",
            )
        })
    };
    values.text(Name::ExpiresOn).map(parse).transpose()
}

fn contradiction(values: &Values, token: &Principal) -> Error {
    let differs = |name, claim: &Option<String>| {
        let (set, claim) = (values.text(name)?, claim.as_ref()?);
        let spelling = values.spelling(name);
        (!set.eq_ignore_ascii_case(claim))
            .then(|| format!("{spelling} is {set}, but the access token's is {claim}"))
    };
    let message = differs(Name::ClientId, &token.client_id)
        .or_else(|| differs(Name::TenantId, &token.tenant_id))
        .unwrap_or("the access token is for another tenant_id or client_id".into());
    Error::config(message, "unset it, since the token tells it, or supply that identity's token")
}

fn adopt_cloud(resolver: &mut Resolver<'_, '_>, clouds: &[&'static Cloud<'static>]) -> Result<()> {
    // Only Graph's token tells level 5 from level 4.
    let telling = clouds.iter().find(|cloud| **cloud == Cloud::US_GOVERNMENT_L5).or(clouds.first());
    let (Some(&cloud), CloudTable::BuiltIn(set)) = (telling, &resolver.cloud.table) else {
        return Ok(());
    };
    if resolver.values.origin(Name::Cloud) == Some(Origin::Implied) {
        resolver.values.set(Name::Cloud, Value::Text(cloud.name().into()), Origin::Implied);
        resolver.cloud.table = CloudTable::BuiltIn(cloud);
    } else if !clouds.iter().any(|cloud| cloud.has_authority(set.authority_host())) {
        let (spelling, set, own) =
            (resolver.values.spelling(Name::Cloud), set.name(), cloud.name());
        return Err(Error::config(
            format!("{spelling} gives cloud {set}, but the access token's is {own}"),
            "unset it, since the token tells it, or supply that cloud's token",
        ));
    }
    Ok(())
}

/// The audiences of the tokens in `text`, each once.
pub fn audiences_in(text: &[u8]) -> Vec<String> {
    let mut audiences = Vec::new();
    for entry in supplied::entries(text).flatten() {
        with_claims(entry.token, |claims| {
            audiences.extend(claims.audiences().map(|it| format!("{:.200}", it.to_string())));
        });
    }
    audiences.sort_unstable();
    audiences.dedup();
    audiences
}
