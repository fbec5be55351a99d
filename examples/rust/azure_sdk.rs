//! Gets a token from async code, directly and then as a client of the Azure SDK does.

use std::error::Error;
use std::sync::Arc;

use aztoken::{Credential, Service, Settings};
use azure_core::credentials::TokenCredential;

fn main() -> Result<(), Box<dyn Error>> {
    pollster::block_on(async {
        let credential = Credential::new(Settings::from_env())?;
        let scope = credential.scope_for(Service::KeyVault)?;
        let token = credential.token_async(&scope).await?;

        // The constructors of the SDK's clients take this type. It needs the feature `azure-core`.
        let for_sdk: Arc<dyn TokenCredential> = Arc::new(credential);
        let again = for_sdk.get_token(&[&scope], None).await?;

        assert!(again.token.secret() == token.value(), "both calls share one cache");
        println!("a token for {scope} that lasts until {}", again.expires_on);
        Ok(())
    })
}
