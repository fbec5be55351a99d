//! Settings from a language whose values carry their own types.

use super::value::wrong_type;
use super::{Name, SettingKind, Settings, Value};
use crate::Result;

/// What a caller gave for a setting.
#[expect(missing_docs, reason = "they are named after their types")]
pub enum Given {
    Text(String),
    Flag(bool),
    Number(f64),
    List(Vec<String>),
    /// It leaves the setting unset.
    Nothing,
    /// Of a type that no setting has.
    Other,
}

/// Checks the name, the type and the value. No error quotes the value.
pub fn set(settings: &mut Settings, name: &str, given: Given) -> Result<()> {
    let name = Name::find(name)?;
    let value = match (name.setting().kind(), given) {
        (_, Given::Nothing) => return Ok(()),
        (SettingKind::Flag, Given::Flag(is_on)) => Value::Flag(is_on),
        (SettingKind::Seconds, Given::Number(seconds)) => Value::Seconds(seconds.into()),
        (SettingKind::List, Given::List(items)) => Value::List(items.into()),
        (SettingKind::Flag | SettingKind::Seconds | SettingKind::List, _) => {
            return Err(wrong_type(name));
        }
        (_, Given::Text(text)) => Value::Text(text.into()),
        _ => return Err(wrong_type(name)),
    };
    settings.values.insert(name, value.checked(name)?);
    Ok(())
}
