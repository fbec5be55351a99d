//! A user-assigned identity's credentials file.

use aztoken_emulator::CERTIFICATE_PEM;
use base64ct::{Base64, Encoding};
use serde_json::{Value, json};

/// It holds the emulator's certificate, and keys that are not read.
pub(crate) fn identity_file(tenant_id: &str, client_id: &str, endpoint: &str) -> Value {
    json!({
        "authentication_endpoint": endpoint,
        "client_id": client_id,
        "client_secret": Base64::encode_string(CERTIFICATE_PEM.as_bytes()),
        "client_secret_url": "https://localhost:4/renew?sig=CANARY",
        "custom_claims": null,
        "mtls_authentication_endpoint": "https://localhost:4/",
        "not_before": "2027-01-01T00:00:00Z",
        "tenant_id": tenant_id,
    })
}
