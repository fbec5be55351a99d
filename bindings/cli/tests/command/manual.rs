//! The manual says what the code does.

use aztoken_settings::Setting;

#[test]
fn the_table_of_settings_is_the_catalog() {
    let mut table = String::from("| Name | Kind | Meaning |\n|---|---|---|\n");
    for setting in Setting::ALL {
        let kind = format!("{:?}", setting.kind()).to_lowercase();
        table += &format!("| `{}` | {kind} | {} |\n", setting.name(), setting.help());
    }
    let page = include_str!("../../../../docs/settings.md");
    assert!(page.contains(&format!("{table}\n")), "docs/settings.md needs this table:\n\n{table}");
}
