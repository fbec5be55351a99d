//! Gets a token as the identity that the environment names.

use aztoken::{Credential, Error, Service, Settings};

fn main() -> Result<(), Error> {
    let credential = Credential::new(Settings::from_env())?;
    let token = credential.token(&credential.scope_for(Service::ResourceManager)?)?;
    println!("{} gave a token of {} bytes", token.source(), token.value().len());
    Ok(())
}
