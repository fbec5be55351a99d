//! Settings as a JSON object.

use aztoken_core::json;

use super::value::wrong_type;
use super::{Name, Seconds, SettingKind, Settings, Value};
use crate::files::MAX_FILE;
use crate::secret::Secret;
use crate::{Error, Result};

const HINT: &str = r#"write one object, such as {"tenant_id": "...", "client_id": "..."}"#;

pub(super) fn read(text: &str) -> Result<Settings> {
    let mut settings = Settings::new();
    for (key, json) in object(text)?.members() {
        let name = Name::find(&key.to_string())?;
        if json.is_null() {
            continue;
        }
        let value = convert(name, json).ok_or_else(|| wrong_type(name))?.checked(name)?;
        if settings.values.insert(name, value.clone()).is_some_and(|earlier| earlier != value) {
            return Err(Error::config(
                format!("{name} is set twice, to different values"),
                "keep one",
            ));
        }
    }
    Ok(settings)
}

fn object(text: &str) -> Result<json::Value<'_>> {
    let problem = match (text.len() <= MAX_FILE).then(|| json::parse(text.as_bytes())) {
        Some(Ok(object)) if object.is_object() => return Ok(object),
        Some(Ok(_)) => "are not a JSON object".into(),
        Some(Err(json::Error::Syntax(offset))) => {
            let line = text.bytes().take(offset).filter(|&byte| byte == b'\n').count() + 1;
            format!("stop being JSON on line {line}, at byte {offset}")
        }
        Some(Err(json::Error::TooDeep)) => format!("nest deeper than {} levels", json::MAX_DEPTH),
        None => "are over 1 MiB".into(),
    };
    Err(Error::config(format!("the settings {problem}"), HINT))
}

fn convert(name: Name, json: json::Value<'_>) -> Option<Value> {
    match name.setting().kind() {
        SettingKind::Flag => json.as_bool().map(Value::Flag),
        SettingKind::Seconds => Seconds::parse(json.raw()).map(Value::Seconds),
        SettingKind::List => {
            let items = json.elements().map(|item| Some(item.as_text()?.to_string()));
            items.collect::<Option<_>>().filter(|_| json.is_array()).map(Value::List)
        }
        _ => json.as_text().map(|text| Value::Text(Secret::from_json(text))),
    }
}
