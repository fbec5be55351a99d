//! A tenant's document in JSON, YAML or `.env`, and settings as JSON or as a variable's text.

#![cfg_attr(feature = "libfuzzer", no_main)]

use std::io;
use std::sync::{Arc, LazyLock};

use aztoken::{Client, Cloud, Config, HttpRequest, HttpResponse, Settings, Source, Transport};
use aztoken_fuzz::{CANARY, plant_canary, reference_json};

/// The list in docs/config.md. Nothing else can be in a tenant's document, unless it is off.
const A_TENANTS_OWN: &str = "tenant_id client_id subscription_id additional_tenants client_secret \
    certificate certificate_password send_certificate_chain federated_token user_assertion \
    access_token expires_on cloud authority_host source";
const WITH_OWN_PROOF: [Source; 4] = [
    Source::ClientSecret,
    Source::ClientCertificate,
    Source::WorkloadIdentity,
    Source::AccessToken,
];

struct NoNetwork;

impl Transport for NoNetwork {
    fn send(&self, request: &HttpRequest<'_>) -> io::Result<HttpResponse> {
        panic!("reading a document led to {request:?}");
    }
}

static CLIENT: LazyLock<Client> =
    LazyLock::new(|| Client::builder().transport(Arc::new(NoNetwork)).build());

aztoken_fuzz::target!(|bytes| {
    read(&Config::data(bytes));
    read(&Config::keys([("credentials", bytes)]));
    let Ok(text) = str::from_utf8(bytes) else { return };
    _ = Settings::from_json(text);
    if let Some((name, value)) = text.split_once('=') {
        _ = Settings::new().set(name, value);
        check_seconds(value);
    }
    // The fuzzer learns the canary, and an error may name an unknown key, in lower case.
    if !text.to_ascii_lowercase().contains(CANARY) {
        let marked = match reference_json(bytes) {
            Ok(document) => plant_canary(document).to_string(),
            Err(_) => format!("{text}\nAZURE_CLIENT_SECRET={CANARY}"),
        };
        assert!(!format!("{:?}", Settings::from_json(&marked)).contains(CANARY));
        assert!(!read(&Config::data(marked)).contains(CANARY));
    }
});

/// Seconds are read to the millisecond.
fn check_seconds(text: &str) {
    let Ok(settings) = Settings::new().set("timeout_seconds", text) else { return };
    let ours: f64 = format!("{settings:?}").split('"').nth(1).unwrap().parse().unwrap();
    assert!((ours - text.trim().parse::<f64>().unwrap()).abs() < 0.0011, "{ours}");
}

/// Checks what the document leads to, and returns what a caller could print of it.
fn read(config: &Config) -> String {
    let settings = match config.read() {
        Ok(settings) => settings,
        Err(error) => return error.to_string(),
    };
    let shown = format!("{settings:#?}");
    for (name, value) in shown.lines().filter_map(|line| line.trim().split_once(": ")) {
        assert!(A_TENANTS_OWN.split(' ').any(|own| own == name) || value == "\"false\",", "{name}");
    }
    // The process's own proof is at hand, and must not be taken.
    let variables = [("AZURE_FEDERATED_TOKEN_FILE", "/nowhere"), ("AZURE_CLIENT_SECRET", "own")];
    match CLIENT.credential(settings.environment(variables)) {
        Ok(credential) => {
            assert!(WITH_OWN_PROOF.contains(&credential.source()));
            let proofs = ["client_secret:", "certificate:", "federated_token:", "access_token:"];
            assert!(proofs.iter().any(|proof| shown.contains(proof)));
            let host = credential.authority_host().parse::<http::Uri>().unwrap();
            assert!(Cloud::by_authority(host.host().unwrap()).is_ok());
            assert_eq!((host.scheme_str(), host.port_u16().unwrap_or(443)), (Some("https"), 443));
            format!("{shown} {credential:?} {}", credential.reason())
        }
        Err(error) => format!("{shown} {error}"),
    }
}
