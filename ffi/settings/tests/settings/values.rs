//! The ways to give a value, and what becomes of it.

use aztoken_settings::{Answers, Config, Name, Result, Settings, Value};

use crate::machine::Machine;

#[derive(Default)]
struct Builder(Settings);

impl Builder {
    aztoken_settings::setting_builders!();

    fn with(mut self, name: Name, value: Result<Value>) -> Self {
        self.0.put(name, value);
        self
    }
}

fn app() -> Builder {
    Builder::default().tenant_id("tenant-a").client_id("app-a")
}

#[test]
fn a_builder_has_a_method_for_each_kind_of_setting() {
    let builder = app().certificate_file("app.pem").send_certificate_chain(true);
    let builder = builder.keep_warm(["scope"]).timeout_seconds(1.001);
    let identity = Machine::default().identity(&builder.0).unwrap();
    assert_eq!(identity.paths().collect::<Vec<_>>(), ["/app.pem"]);
    assert_eq!(identity.keep_warm(), ["scope"]);
    assert_eq!(identity.timeout_millis(), 1001);
}

#[test]
fn each_spelling_of_seconds_gives_its_number() {
    let mut settings = Settings::default();
    let plain = [("20", "20"), ("0.2", "0.2"), (".05", "0.05"), ("1.0019", "1.001")];
    for (typed, shown) in plain.into_iter().chain([("15e-1", "1.5"), ("+030.", "30")]) {
        settings.set_text("timeout_seconds", typed).unwrap();
        assert_eq!(format!("{settings:?}"), format!("Settings {{ timeout_seconds: {shown:?} }}"));
    }
    for typed in ["", ".", "soon", "0", "-1", "86401", "1e", "1e99", "NaN", "inf", "1 2"] {
        assert!(settings.set_text("timeout_seconds", typed).is_err(), "{typed}");
    }
}

#[test]
fn an_identity_knows_the_secrets_of_its_settings_and_variables() {
    let builder = app().client_secret("one-1111").user_assertion("two-2222");
    let mut settings = builder.proxy("user:three-3333@localhost:1").0;
    settings.set_variables([("DB_PASSWORD".into(), "four-4444".into())].into_iter());
    let machine = Machine { variables: "API_TOKEN=five-5555", ..Machine::default() };
    let redactor = machine.identity(&settings).unwrap().redactor(&machine, &[]);
    for secret in ["one-1111", "two-2222", "three-3333", "four-4444", "five-5555"] {
        assert_eq!(redactor.without_known(secret), "[redacted]");
    }
}

#[test]
fn a_mistake_among_a_files_variables_has_its_line() {
    for mistake in [
        "AZURE_TENANT_ID=no/tenant",
        "AZTOKEN_CLIENT_SECRTE=x",
        "ARM_USE_MSI=maybe",
        "AZURE_TOKEN_CREDENTIALS=other",
        "AZURE_CLIENT_ID=a\nARM_CLIENT_ID=b",
        "AZURE_ENVIRONMENT=public\nAZURE_CLOUD_NAME=china",
        "AZTOKEN_CLIENT_SECRET=x\nAZTOKEN_CLIENT_SECRET_FILE=y",
        "AZTOKEN_CLIENT_SECRET=x\nAZTOKEN_COMMAND=y",
        "AZTOKEN_COMMAND=y\nAZTOKEN_SOURCE=azure_cli",
    ] {
        let config = Config::data(format!("AZURE_SUBSCRIPTION_ID=sub-a\n{mistake}"));
        let error = config.read(&Machine::default(), &Answers::default()).unwrap_err();
        assert!(error.message().starts_with("the document, line 2: "), "{error}");
    }
}
