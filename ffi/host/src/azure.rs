//! Lets the Azure SDK for Rust use a [`Credential`].

use std::pin::Pin;

use azure_core::credentials::{AccessToken, TokenCredential, TokenRequestOptions};
use azure_core::error::ErrorKind;

use crate::{Credential, TokenRequest};

impl TokenCredential for Credential {
    // What `#[async_trait]` expands to, which spares a dependency.
    fn get_token<'this, 'list, 'scope, 'options, 'future>(
        &'this self,
        scopes: &'list [&'scope str],
        _: Option<TokenRequestOptions<'options>>,
    ) -> Pin<Box<dyn Future<Output = azure_core::Result<AccessToken>> + Send + 'future>>
    where
        'this: 'future,
        'list: 'future,
        'scope: 'future,
        'options: 'future,
    {
        Box::pin(async move {
            match self.token_with_async(&TokenRequest::new(scopes.iter().copied())).await {
                Ok(token) => {
                    Ok(AccessToken::new(token.value().to_owned(), token.expires_on().into()))
                }
                Err(error) => Err(azure_core::Error::new(ErrorKind::Credential, error)),
            }
        })
    }
}
