//! Where the runner's emulator is.

use crate::Result;

pub(crate) struct Emulator {
    pub(crate) https_url: String,
    pub(crate) ca_file: String,
    pub(crate) tenant_id: String,
    pub(crate) client_id: String,
    pub(crate) client_secret: String,
}

impl Emulator {
    pub(crate) fn from_env() -> Result<Self> {
        Ok(Self {
            https_url: variable("EMULATOR_HTTPS_URL")?,
            ca_file: variable("EMULATOR_CA_FILE")?,
            tenant_id: variable("EMULATOR_TENANT_ID")?,
            client_id: variable("EMULATOR_CLIENT_ID")?,
            client_secret: variable("EMULATOR_CLIENT_SECRET")?,
        })
    }
}

fn variable(name: &str) -> Result<String> {
    std::env::var(name).map_err(|_| format!("{name} is not set: run `make bench`").into())
}
