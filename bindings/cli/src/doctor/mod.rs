//! The findings behind `aztoken doctor`. Not a stable interface.

mod censor;
mod check;
mod exchange;
mod proof;
mod setup;
mod tenant;
mod witness;

pub use check::{Check, Status};

use std::sync::Arc;

use crate::{Client, ClientBuilder, Cloud, Credential, Result, Settings};
use censor::Censor;
use witness::Witness;

/// How to examine an identity.
pub struct Doctor {
    /// Send nothing and run no program.
    pub offline: bool,
    /// What to ask a token for, in place of Resource Manager.
    pub scopes: Vec<String>,
    /// Its transport and clock are used.
    pub client: ClientBuilder,
    /// Where a tenant is looked for, after the credential's own authority.
    pub authorities: Vec<String>,
}

impl Default for Doctor {
    fn default() -> Self {
        Self {
            offline: false,
            scopes: Vec::new(),
            client: Client::builder(),
            authorities: Cloud::built_in().map(|cloud| cloud.authority_host().into()).collect(),
        }
    }
}

impl Doctor {
    /// The checklist, in order. It holds no secret and no control character.
    pub fn examine(&self, settings: Result<Settings>) -> Vec<Check> {
        let mut censor = Censor::new(settings.as_ref().unwrap_or(&Settings::new()));
        let witness = Arc::new(Witness::new(self.client.clocks.clone(), self.offline));
        let client =
            ClientBuilder { watcher: Some(witness.clone()), ..self.client.clone() }.build();
        let mut checks = match &settings {
            Err(error) => setup::unresolved(error, None),
            Ok(settings) => match Credential::transient(client, settings) {
                Err(error) => setup::unresolved(&error, Some(settings)),
                Ok(credential) => {
                    self.examine_credential(&credential, settings, &witness, &mut censor)
                }
            },
        };
        checks.iter_mut().for_each(|check| censor.clean(check));
        checks
    }

    fn examine_credential(
        &self,
        credential: &Credential,
        settings: &Settings,
        witness: &Witness,
        censor: &mut Censor,
    ) -> Vec<Check> {
        let plan = credential.plan();
        let now = self.client.clocks.now().wall();
        let stored = proof::stored(plan, now, self.offline, censor);
        let way = exchange::planned_way(plan);
        let obstacle = if self.offline {
            Some("--offline sends nothing")
        } else {
            let is_broken = stored.iter().chain(&way).any(|check| check.status == Status::Fail);
            is_broken.then_some("an earlier check failed")
        };
        let outcome = obstacle.map_or_else(|| Ok(exchange::ask(credential, &self.scopes)), Err);
        let seen = witness.take();

        let mut checks = vec![
            setup::source(plan),
            setup::settings(plan),
            setup::variables(plan, &settings.environment),
            setup::cloud(plan),
        ];
        checks.extend(stored.or_else(|| proof::sent(plan, seen.assertion.as_deref(), now)));
        checks.push(exchange::clock(&seen));
        checks.push(exchange::network(plan, way, &seen));
        checks.push(match &outcome {
            Err(obstacle) => {
                Check::new("token", Status::Skip, format!("not asked for: {obstacle}"))
            }
            Ok(Ok((scopes, token))) => exchange::issued(scopes, token),
            Ok(Err(error)) => Check::failed("token", error),
        });
        if let Ok(Err(error)) = &outcome {
            checks.extend(tenant::locate(credential, error, &self.authorities));
        }
        checks
    }
}
