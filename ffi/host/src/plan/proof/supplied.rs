//! Whose tokens `access_token` and `token_command` serve.

use std::fs;

use aztoken_core::UnixTime;
use aztoken_core::cloud::Cloud;
use aztoken_core::source::{Holder, Material, supplied};

use super::Draft;
use crate::plan::cloud::Held;
use crate::plan::values::{Origin, Values};
use crate::principal::{Principal, with_claims};
use crate::program::Launcher;
use crate::secret::Secret;
use crate::settings::{Name, Value};
use crate::{Error, Result, files};

#[derive(Default)]
pub(in crate::plan) struct Supplied {
    /// Of the tokens that were at hand when the credential was built.
    pub(in crate::plan) principal: Option<Principal>,
    pub(super) launcher: Option<Launcher>,
    pub(super) expires_on: Option<UnixTime>,
    /// What came through a pipe, which can be read only once.
    piped: Option<Secret>,
}

impl Supplied {
    pub(super) fn command(draft: &mut Draft<'_, '_>) -> Result<Self> {
        draft.require(&[&[Name::Command]])?;
        Ok(Self { launcher: Some(draft.facts.launcher(".")?), ..Self::default() })
    }

    pub(super) fn tokens(draft: &mut Draft<'_, '_>) -> Result<Self> {
        draft.require(&[&[Name::AccessToken, Name::AccessTokenFile]])?;
        let mut this = Self { expires_on: expires_on(draft.values)?, ..Self::default() };
        let (name, text) = match draft.values.text(Name::AccessTokenFile) {
            Some(path) => {
                let path = draft.facts.environment.absolute(path)?;
                let text = read(&path)?;
                if !fs::metadata(&path).is_ok_and(|it| it.is_file()) {
                    this.piped = draft.facts.note("piped tokens", Some(text.clone()));
                }
                (Name::AccessTokenFile, text)
            }
            None => {
                (Name::AccessToken, draft.values.text(Name::AccessToken).unwrap_or_default().into())
            }
        };
        let spelling = draft.values.spelling(name);
        let (mut own, mut stranger, mut clouds) = (None, None, Vec::new());
        for entry in supplied::entries(text.as_bytes()) {
            let entry =
                entry.map_err(|it| Error::config(format!("{spelling}: {it}"), it.hint()))?;
            with_claims(entry.token, |claims| {
                let slot = if holder(draft.values, None).admits(claims) {
                    &mut own
                } else {
                    &mut stranger
                };
                slot.get_or_insert_with(|| Principal::from_claims(claims));
                clouds.extend(supplied::cloud_of(claims));
            });
        }
        if let (None, Some(stranger)) = (&own, stranger) {
            return Err(contradiction(draft.values, &stranger));
        }
        adopt_cloud(draft, &clouds)?;
        if let Some(identity) = own {
            for (name, id) in
                [(Name::TenantId, &identity.tenant_id), (Name::ClientId, &identity.client_id)]
            {
                draft.values.fill(name, id.as_deref(), Origin::Implied)?;
            }
            draft.facts.note("token holder", identity.id().map(Into::into));
            this.principal = Some(identity);
        }
        Ok(this)
    }

    pub(super) fn material<'a>(&'a self, otherwise: Material<'a>) -> Material<'a> {
        self.piped.as_deref().map_or(otherwise, Material::Value)
    }
}

/// Picks the tokens of the `known` principal from among those that are supplied.
pub(super) fn holder<'a>(values: &'a Values, known: Option<&'a Principal>) -> Holder<'a> {
    let mut holder = Holder::default();
    holder.tenant_id = known.and_then(|it| it.tenant_id.as_deref());
    holder.tenant_id = holder.tenant_id.or(values.text(Name::TenantId));
    holder.object_id = known.and_then(|it| it.object_id.as_deref());
    // One person's tokens may come from several apps, such as `az` and PowerShell.
    let is_set = values.origin(Name::ClientId) != Some(Origin::Implied);
    holder.client_id = values
        .text(Name::ClientId)
        .filter(|_| is_set)
        .or_else(|| known.filter(|it| it.object_id.is_none())?.client_id.as_deref());
    holder
}

/// The audiences of the tokens in `text`, each once.
pub(crate) fn audiences_in(text: &[u8]) -> Vec<String> {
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

fn read(path: &str) -> Result<Secret> {
    let unreadable = |cause: &dyn std::fmt::Display| {
        Error::config(
            format!("cannot read {path}: {cause}"),
            "write access_token_file first: the identity comes from its tokens",
        )
    };
    let content = files::read(path).map_err(|error| unreadable(&error))?;
    str::from_utf8(&content).map(Into::into).map_err(|_| unreadable(&"it is not text"))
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

fn adopt_cloud(draft: &mut Draft<'_, '_>, clouds: &[&'static Cloud<'static>]) -> Result<()> {
    // Only Graph's token tells level 5 from level 4.
    let telling = clouds.iter().find(|cloud| **cloud == Cloud::US_GOVERNMENT_L5).or(clouds.first());
    let (Some(&cloud), Held::BuiltIn(set)) = (telling, &*draft.cloud) else { return Ok(()) };
    if draft.values.origin(Name::Cloud) == Some(Origin::Implied) {
        draft.values.set(Name::Cloud, Value::Text(cloud.name().into()), Origin::Implied);
        *draft.cloud = Held::BuiltIn(cloud);
    } else if !clouds.iter().any(|cloud| cloud.has_authority(set.authority_host())) {
        let (spelling, set, own) = (draft.values.spelling(Name::Cloud), set.name(), cloud.name());
        return Err(Error::config(
            format!("{spelling} gives cloud {set}, but the access token's is {own}"),
            "unset it, since the token tells it, or supply that cloud's token",
        ));
    }
    Ok(())
}
