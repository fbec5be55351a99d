//! Known secrets are struck out of other people's words, whatever the source, and the rest stays.

use aztoken::{Error, ErrorKind, Settings, Source};
use aztoken_settings::{Setting, SettingKind};
use serde_json::json;

use crate::support::stand_in::Home;
use crate::support::*;

const HEADER: &str = "7e4a4700-0000-4000-8000-00000000c0de";
/// It shares all but its end with [`HEADER`].
const TENANT: &str = "7e4a4700-0000-4000-8000-000000000001";

/// Each variable, its value, and the secret in that. None looks like a key.
const VARIABLES: &[(&str, &str, &str)] = &[
    ("IDENTITY_HEADER", HEADER, HEADER),
    ("MSI_SECRET", "platform-secret-1", "platform-secret-1"),
    ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job.token.2", "job.token.2"),
    ("SYSTEM_ACCESSTOKEN", "job.token.3", "job.token.3"),
    ("VAULT_TOKEN", "hvs.vault-4", "hvs.vault-4"),
    ("AZURE_PASSWORD", "correct horse battery", "horse"),
    ("HTTPS_PROXY", "http://me:pass%40word5@localhost:9", "word5"),
    ("all_proxy", "me:p/6@localhost:9", "p/6"),
    ("ARM_MSI_ENDPOINT", "http://localhost:9/token/secret-of-the-broker-7", "broker-7"),
    ("DATABASE_URL", "postgres://app:hunter-8@localhost/db", "hunter-8"),
    ("servicePrincipalKey", "pipeline-10", "pipeline-10"),
    ("AZURE_CREDENTIALS", r#"[{"clientId":"a","clientSecret":"in-json-11"}]"#, "json-11"),
    ("SP_PASSWORD", "Tr0ub4dor'and-12", "and-12"),
    ("ARTIFACT_URL", "https://localhost/blob?sv=2024&sig=abc%2Bdef9", "def9"),
];

fn variables(home: &Home) -> impl Iterator<Item = (&str, &str)> {
    let secrets = VARIABLES.iter().map(|&(name, value, _)| (name, value));
    secrets.chain(home.variables()).chain([("NO_PROXY", "*")])
}

fn all_values() -> String {
    VARIABLES.iter().map(|(name, value, _)| format!("{name}={value} ")).collect::<Vec<_>>().concat()
}

#[track_caller]
fn assert_struck(error: &Error, secret: &str) {
    assert_says(error, "[redacted]");
    assert!(!format!("{error} {error:?}").contains(secret), "{secret} shows: {error}");
}

fn error_of(settings: Settings) -> Error {
    let rig = Rig::scripted();
    rig.ask(&rig.credential(settings)).unwrap_err()
}

fn callback_saying(words: &str) -> Settings {
    let error = Error::new(ErrorKind::Rejected, words, "ask the issuer");
    app().assertion_callback(move |_| Err(error.clone()))
}

#[test]
fn a_program_that_traces_its_variables_shows_none_of_their_secrets() {
    for (name, _, secret) in VARIABLES {
        let script = format!("set -x; : \"${name}\"; : tenant {TENANT}; exit 1");
        let home = Home::with_program("mint", &script);
        let command = app().command(["mint"]);
        for settings in [command.clone(), command.source(Source::TokenCommand)] {
            let error = error_of(settings.environment(variables(&home)));
            assert_struck(&error, secret);
            assert_says(&error, &format!("tenant {TENANT}"));
        }
    }
}

#[test]
fn a_program_that_traces_its_arguments_shows_none_of_their_secrets() {
    let home = Home::with_program("mint", "set -x; : \"$@\"; exit 1");
    let command = [
        "mint",
        "--password",
        "hunter-1",
        "--api-key=hunter-2",
        "https://me:hunter-3@host",
        "--role",
        "reader",
    ];
    let error = error_of(app().command(command).environment(home.variables()));
    assert_struck(&error, "hunter");
    assert_says(&error, "--role reader");
}

#[test]
fn a_server_cannot_repeat_a_secret_that_the_source_does_not_use() {
    let home = Home::with_program("unused", "");
    for &(_, value, hidden) in VARIABLES {
        let rig = Rig::scripted();
        let body = json!({"error": "no", "error_description": format!("saw {value}"), "correlation_id": TENANT});
        rig.script.answer(move |_| reply(400, &body.to_string()));
        let error = rig.ask(&rig.credential(secret().environment(variables(&home)))).unwrap_err();
        assert_struck(&error, hidden);
        assert_eq!(error.correlation_id(), Some(TENANT));
    }
}

#[test]
fn an_id_stays_readable_beside_a_guid_that_was_sent_as_a_secret() {
    let rig = Rig::scripted();
    let words =
        format!("{} is wrong for {TENANT}; it starts {}", HEADER.to_uppercase(), &HEADER[..13]);
    let body = json!({"error": "no", "error_description": words}).to_string();
    rig.script.answer(move |_| reply(400, &body));
    let platform = machine(&[("IDENTITY_ENDPOINT", IMDS), ("IDENTITY_HEADER", HEADER)]);
    let error = rig.ask(&rig.credential(platform.system_assigned(true))).unwrap_err();
    assert_says(&error, &format!("[redacted] is wrong for {TENANT}; it starts [redacted]"));
}

#[test]
fn every_kind_of_callback_has_its_error_cleaned_and_keeps_its_kind() {
    let home = Home::with_program("unused", "");
    let failure = || Error::new(ErrorKind::Rejected, all_values(), all_values());
    let certificate =
        concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/emulator/test-keys/app.pem");
    let rig = Rig::scripted();
    let code = json!({"device_code": "d", "user_code": "U", "verification_uri": AUTHORITY, "expires_in": 900});
    rig.script.answer(move |_| reply(200, &code.to_string()));
    for settings in [
        app().assertion_callback(move |_| Err(failure())),
        app().certificate_file(certificate).signer(move |_, _| Err(failure())),
        app().source(Source::DeviceCode).prompt(move |_| Err(failure())),
    ] {
        let result = rig.ask(&rig.credential(settings.environment(variables(&home))));
        let error = crate::support::failure(result, ErrorKind::Rejected);
        VARIABLES.iter().for_each(|(.., secret)| assert_struck(&error, secret));
        assert_says(&error, "HTTPS_PROXY=http://me:[redacted]@localhost:9");
    }
}

#[test]
fn the_variable_of_every_secret_setting_is_known_though_it_is_not_read() {
    for setting in Setting::ALL.iter().filter(|it| it.kind() == SettingKind::Secret) {
        let variable = format!("AZTOKEN_{}", setting.name().to_uppercase());
        let settings = callback_saying("saw hunter-1").environment([(variable, "hunter-1")]);
        assert_struck(&error_of(settings), "hunter-1");
    }
}

#[test]
fn a_proxys_password_is_known_in_each_spelling() {
    for spelling in ["pass%40word", "pass@word", "bWU6cGFzc0B3b3Jk"] {
        let settings =
            callback_saying(&format!("saw {spelling}")).proxy("me:pass%40word@localhost:9");
        assert_struck(&error_of(settings), spelling);
    }
}

#[test]
fn ordinary_words_survive_secrets_that_are_short_or_made_of_words() {
    let words =
        "TokenCredentialUnavailableError: it is true that the client secret for 127.0.0.1 expired";
    let variables =
        [("USE_TOKEN", "true"), ("A_PASSWORD", "1"), ("A_SECRET", "my-client-secret-expired")];
    let error = error_of(callback_saying(&format!("{words}, A_PASSWORD=1")).environment(variables));
    assert_eq!(error.message(), format!("{words}, [redacted]"));
}

#[test]
fn a_key_is_known_line_by_line_and_a_guess_at_its_start_is_not_confirmed() {
    let key = [("AZURE_CLIENT_CERTIFICATE", "first+line/of+the/key\nsecond+line/of+the/key\n")];
    let error =
        error_of(callback_saying("first+line/of+the/k second+line/of+the/key").environment(key));
    assert_eq!(error.message(), "first+line/of+the/k [redacted]");
}

#[test]
fn debug_shows_no_secret_in_any_url() {
    for name in ["authority_host", "metadata_host", "kubernetes_api", "msi_endpoint"] {
        for url in ["https://me:CANARY@localhost", "https://localhost?sig=CANARY"] {
            assert!(!format!("{:?}", Settings::new().set(name, url)).contains("CANARY"), "{name}");
        }
    }
}

/// What is quoted of a program that prints `words` and fails.
fn error_of_command(arguments: &[&str], words: &str) -> Error {
    let home = Home::with_program("mint", r#"printf '%s' "$WORDS" >&2; exit 1"#);
    let variables = home.variables().into_iter().chain([("WORDS", words)]);
    error_of(app().command([&["mint"], arguments].concat()).environment(variables))
}

#[test]
fn a_secret_inside_an_argument_is_known() {
    for (argument, secret) in [
        ("false login --password hunter-1 --tenant t", "hunter-1"),
        ("login --password 'correct horse'; false", "correct horse"),
        ("CLIENT_SECRET=hunter-1; false", "hunter-1"),
        ("(export A_TOKEN=\"hunter-1\")|cat", "hunter-1"),
        ("client_id=a&client_secret=hunter-1&x=1", "hunter-1"),
        ("curl -d 'client_id=a&client_secret=hunter-1&x=1' localhost", "hunter-1"),
        (r#"curl -d '{"client_secret": "hunter-1"}' localhost"#, "hunter-1"),
    ] {
        let error = error_of_command(&["-c", argument], &format!("saw {secret} there"));
        assert_says(&error, "saw [redacted] there");
    }
}

#[test]
fn an_argument_that_holds_no_secret_stays() {
    for arguments in [
        &["get-access-token", "graph"][..],
        &["--id-token", "--quiet"],
        &["https://localhost/a?b=c"],
        &["-c", "mint --id-token | jq-filter"],
        &["-c", "A_TOKEN=$(mint); login --password \"$SP_PASSWORD\" --secret ${secret}"],
        &["--certificate", "keys/app.pem"],
    ] {
        let words = arguments.join(" ");
        assert_says(&error_of_command(arguments, &words), &words);
    }
}

#[test]
fn an_unknown_client_secret_is_recognised_by_its_shape() {
    let words = "+ login -p='Xy18Q~abcdEFGH.ijklMNOP-qrstUVWX_yz012345' failed";
    assert_eq!(error_of(callback_saying(words)).message(), "+ login [redacted] failed");
}

#[test]
fn a_secret_is_known_however_it_is_escaped() {
    let variables = [("SP_PASSWORD", r#"it's a\b "café"/%41"#)];
    for spelling in [
        r#"it'\''s a\b "café"/%41"#,
        r#"it'"'"'s a\b "café"/%41"#,
        r#"it\'s a\\b "caf\303\251"/%41"#,
        r#"it\'s a\\b "caf\xe9"/%41"#,
        r#"it\'s a\\b "caf\xc3\xa9"/%41"#,
        r#"it\'s\ a\\b\ \"café\"/%41"#,
        r#"it's a\\b \"caf\u00e9\"\/%41"#,
        "it%27s+a%5Cb+%22caf%C3%A9%22%2F%2541",
        "it's%20a%5cb%20%22caf%c3%a9%22/%2541",
    ] {
        let settings = callback_saying(&format!("saw <{spelling}>")).environment(variables);
        assert_eq!(error_of(settings).message(), "saw <[redacted]>");
    }
}

#[test]
fn a_password_that_is_a_word_is_struck_out_everywhere_only_if_it_is_for_azure() {
    let words = "The password is expired: A_PASSWORD=password /etc/app.pem";
    for (variable, expected) in [
        (("A_PASSWORD", "password"), "The password is expired: [redacted] /etc/app.pem"),
        (("DATABASE_URL", "postgres://app:password@localhost"), words),
        (("TLS_CERTIFICATE", "/etc/app.pem"), words),
        (
            ("ARM_CLIENT_SECRET", "password"),
            "The [redacted] is expired: A_PASSWORD=[redacted] /etc/app.pem",
        ),
    ] {
        assert_eq!(error_of(callback_saying(words).environment([variable])).message(), expected);
    }
}

#[test]
fn a_program_cannot_show_the_secret_in_the_file_that_its_variable_names() {
    let home = Home::with_program("mint", r#"set -x; : "$(cat "$HOME/proof")"; exit 1"#);
    home.write("proof", "hunter-1\n");
    let path = format!("{}/proof", home.path());
    let variables = home.variables().into_iter().chain([("ARM_CLIENT_SECRET_FILE_PATH", &*path)]);
    assert_struck(&error_of(app().command(["mint"]).environment(variables)), "hunter-1");
}
