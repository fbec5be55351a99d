//! The secrets that an identity knows, so that they can be struck out of quoted text.

use std::path::PathBuf;

use super::Identity;
use crate::catalog::Name;
use crate::redact::Redactor;
use crate::secret::SecretBytes;
use crate::system::System;
use crate::value::Value;
use crate::{secret_search, text};

impl Identity {
    /// The files whose secrets a program could print. Read only regular ones: a pipe would block.
    pub fn secret_files(&self) -> Vec<PathBuf> {
        self.extras.as_ref().map(|it| it.secret_files.to_vec()).unwrap_or_default()
    }

    /// Knows every secret that a server, a program or a callback could repeat, given the contents of
    /// the [`secret_files`](Self::secret_files). It holds copies, so make one only to quote a text.
    pub fn redactor(&self, system: &dyn System, secret_files: &[SecretBytes]) -> Redactor {
        let mut redactor = Redactor::default();
        let mut settings = self.resolved.secret_settings();
        if let Some(extras) = &self.extras {
            settings.extend(extras.secret_settings.iter().map(|(name, secret)| (*name, &**secret)));
            redactor.add(extras.embedded_secrets.iter().cloned());
            redactor.add(extras.variable_secrets.iter().flat_map(|it| it.iter()).cloned());
        }
        for (name, secret) in settings {
            redactor.add_sent(secret.as_bytes());
            redactor.add(secret_search::in_setting(name, &Value::Text(secret.into())));
        }
        redactor.add_sent(self.resolved.machine_secret().unwrap_or_default().as_bytes());
        for content in secret_files.iter().cloned().filter_map(text::decode) {
            redactor.add(secret_search::in_file(Name::ClientSecret, &content));
        }
        if let Some(launcher) = self.launcher() {
            redactor.add(secret_search::in_variables(&launcher.variables));
        }
        if !self.has_copy_of_process {
            redactor.add(secret_search::in_variables(&system.variables()));
        }
        redactor
    }
}
