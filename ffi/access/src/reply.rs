//! What Resource Manager or Graph answered, as JSON or as an error.

use aztoken_core::json::{self, Value};
use aztoken_core::{ErrorKind, ErrorReply};
use aztoken_engine::HttpResponse;
use aztoken_settings::error::Details;
use aztoken_settings::redact::Redactor;
use aztoken_settings::text::join;
use aztoken_settings::{Error, Result};

const LONGEST_CODE: usize = 100;
/// The 409s that no wait cures.
const LASTING_CONFLICTS: [&str; 5] = [
    "InvalidResourceLocation",
    "MissingSubscriptionRegistration",
    "ReadOnlyDisabledSubscription",
    "ResourceGroupBeingDeleted",
    "ScopeLocked",
];

/// A reply of any status, to a call that can name its own refusal.
pub(crate) struct Reply {
    pub(crate) response: HttpResponse,
    /// What it is as an error, unless it is a success.
    pub(crate) refusal: Option<Error>,
}

impl Reply {
    pub(crate) fn status(&self) -> u16 {
        self.response.borrowed().status
    }

    /// Whether it is a refusal with this code.
    pub(crate) fn says(&self, code: &str) -> bool {
        let said = ErrorReply::parse(self.response.borrowed().body)
            .and_then(|reply| Some(reply.code()?.to_string()));
        self.refusal.is_some() && said.is_some_and(|said| said.eq_ignore_ascii_case(code))
    }

    /// Whether another write was in the way, which a later try may get past.
    pub(crate) fn is_busy(&self) -> bool {
        self.status() == 409 && !LASTING_CONFLICTS.iter().any(|code| self.says(code))
    }

    pub(crate) fn check(&self) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn json(&self) -> Result<Value<'_>> {
        self.check()?;
        json::parse(self.response.borrowed().body)
            .ok()
            .filter(|it| it.is_object())
            .ok_or_else(|| malformed("a JSON object"))
    }
}

/// The string at `path`.
pub(crate) fn text(object: Value<'_>, path: &[&str]) -> Result<String> {
    optional_text(object, path).ok_or_else(|| malformed(&path.join(".")))
}

pub(crate) fn optional_text(object: Value<'_>, path: &[&str]) -> Option<String> {
    Some(path.iter().try_fold(object, |object, key| object.get(key))?.as_text()?.to_string())
}

/// For a reply that is no success. A 403 says that the caller lacks `action` on `scope`.
pub(crate) fn refusal(
    response: &HttpResponse,
    (action, scope): (&str, &str),
    host: &str,
    redactor: &Redactor,
) -> Error {
    let response = response.borrowed();
    let body = ErrorReply::parse(response.body);
    let code = body.and_then(|it| Some(it.code()?.to_string())).unwrap_or_default();
    // Many codes are long enough to be taken for keys.
    let is_words = code.len() <= LONGEST_CODE && code.bytes().all(|it| it.is_ascii_alphabetic());
    let code = if is_words && !redactor.echoes(&code) { code } else { redactor.quote(&code) };
    let description = body.and_then(|it| Some(redactor.quote(&it.description()?.to_string())));
    let status = response.status;
    let parts =
        [&format!("{host} answered HTTP {status}"), &code, &description.unwrap_or_default()];
    let answered = join(parts.into_iter().filter(|part| !part.is_empty()), ": ");
    let error = match status {
        300..400 => Error::new(
            ErrorKind::Protocol,
            format!("{host} answered with a redirect, which is never followed"),
            "check the cloud's endpoints",
        ),
        403 if code == "RequestDisallowedByPolicy" => {
            Error::new(ErrorKind::Rejected, answered, "meet the policy, or get an exemption")
        }
        403 => Error::new(
            ErrorKind::Rejected,
            format!("the caller lacks {action} on {scope} ({answered})"),
            format!("grant the caller {action} there; that can take minutes to arrive"),
        ),
        408 | 429 | 500.. => {
            Error::new(ErrorKind::Unavailable, answered, "run it again later, which is safe")
        }
        _ => Error::new(ErrorKind::Rejected, answered, "check the ids, the tenant and the cloud"),
    };
    Details::change(error, |details| details.status = Some(status))
}

pub(crate) fn malformed(missing: &str) -> Error {
    Error::new(
        ErrorKind::Protocol,
        format!("the reply lacks {missing}"),
        "check the cloud's endpoints, and that no proxy answers for them",
    )
}
