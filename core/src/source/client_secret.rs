//! An app's secret.

use super::entra::{Exchange, Proof};
use super::{App, Material, Source};
use crate::error::{Outcome, problems};
use crate::flow::{Context, Heard, Pending};

problems! {
    BAD_SECRET: Config, "the client secret is empty, or holds a line break or control character",
        "client_secret, or client_secret_file, must hold the secret's value alone";
}

/// Proves `app`'s identity with its secret.
pub fn client_secret<'a>(app: App<'a>, secret: Material<'a>) -> impl Source + 'a {
    Exchange { app, proof: Secret(secret) }
}

struct Secret<'a>(Material<'a>);

impl Proof for Secret<'_> {
    const IS_ASSERTION: bool = false;

    fn prove(&self, cx: &mut Context<'_>, _: &App<'_>, heard: Heard) -> Outcome<Option<Pending>> {
        let step = self.0.load(cx, heard)?;
        if step.is_none() && (cx.kept().is_empty() || cx.kept().iter().any(u8::is_ascii_control)) {
            return Err(&BAD_SECRET);
        }
        Ok(step)
    }
}
