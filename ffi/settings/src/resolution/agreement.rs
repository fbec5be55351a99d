//! Refuses other tools' variables that contradict each other.

use aztoken_core::cloud::Cloud;

use crate::catalog::Name;
use crate::environment::Environment;
use crate::error::{Error, Result};
use crate::sources::CLOUD_NAME;
use crate::values::Values;

/// Refuses variables that name different tenants, clients or clouds.
pub(super) fn check(azure: &Values, arm: &Values, environment: &Environment<'_>) -> Result<()> {
    if let (Some(used), Some(lost)) = (azure.text(Name::Cloud), environment.get(CLOUD_NAME))
        && !is_same(Name::Cloud, used, lost.trim())
    {
        let (winner, lost) = (azure.spelling(Name::Cloud), lost.trim());
        let message = format!("{winner} is {used:.64}, but {CLOUD_NAME} is {lost:.64}");
        return Err(Error::config(message, "unset one, or set cloud").blaming(winner));
    }
    for name in Name::all().filter(|name| name.setting().families_must_agree) {
        if let (Some(one), Some(other)) = (azure.text(name), arm.text(name))
            && !is_same(name, one, other)
        {
            let (azure, arm) = (azure.spelling(name), arm.spelling(name));
            let how = format!("{azure} is {one:.64}, and {arm} is {other:.64}");
            return Err(disagreement(how).blaming(azure));
        }
    }
    Ok(())
}

fn is_same(name: Name, one: &str, other: &str) -> bool {
    one.eq_ignore_ascii_case(other)
        || name == Name::Cloud
            && Cloud::by_name(one).is_ok_and(|one| Cloud::by_name(other) == Ok(one))
}

pub(super) fn disagreement(how: String) -> Error {
    Error::config(
        format!("AZURE_* and ARM_* name different identities: {how}"),
        "unset one family, or give the settings explicitly",
    )
}
