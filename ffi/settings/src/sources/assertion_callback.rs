//! A callback that returns a federated assertion. The driver holds the function.

use aztoken_core::source;

use super::common::{CoreSource, FetchInputs, ResolvedSource, Resolver, Rules};
use crate::error::Result;

pub(crate) struct AssertionCallback;

impl ResolvedSource for AssertionCallback {
    fn rules() -> Rules {
        Rules { asks_for_audience: true, ..Rules::default() }
    }

    fn resolve(resolver: &mut Resolver<'_, '_>) -> Result<Self> {
        resolver.require_app(&[]).map(|()| Self)
    }

    fn with_core<T>(&self, fetch: FetchInputs<'_>, with: impl FnOnce(&dyn CoreSource) -> T) -> T {
        with(&source::assertion_callback(fetch.app, fetch.audience))
    }
}
