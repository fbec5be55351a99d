//! The identities of a run, and the tokens that each may ask for.

use aztoken_engine::{Exchange, TokenRequest};
use fastrand::Rng;

use crate::clock::{Millis, SECOND};
use crate::dice::Dice;

/// Two authorities, and a managed-identity endpoint. No socket is opened.
pub(crate) const HOSTS: [&str; 3] =
    ["https://localhost:1", "https://localhost:2", "http://localhost:3"];
pub(crate) const MANAGED_HOST: usize = 2;
/// With five keys each, the cache stays below the size at which it sweeps out dead entries.
const MOST_IDENTITIES: usize = 12;
const SCOPES: [&str; 3] = ["api://orders", "api://billing", "api://stock"];
const CLAIMS: [&str; 2] =
    [r#"{"access_token":{"acrs":{"value":"c0"}}}"#, r#"{"access_token":{"acrs":{"value":"c1"}}}"#];

/// The number of a claims challenge.
pub(crate) type Claims = Option<usize>;

#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) enum Proof {
    Secret,
    OtherSecret,
    SecretFile,
    FederatedFile,
    Managed,
}

/// Each is drawn from few values, so that many differ in a single setting.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Identity {
    pub host: usize,
    tenant: usize,
    pub client: usize,
    pub proof: Proof,
    pub timeout: Millis,
    /// Of its tokens.
    pub life: Millis,
}

/// What two calls must have in common to share a token.
#[derive(Clone, Copy, Debug, PartialEq, Hash)]
pub(crate) struct Key {
    pub identity: usize,
    /// A bit for each of [`SCOPES`].
    scopes: u8,
    guest: bool,
    cae: bool,
}

/// A request, as a server understands it.
#[derive(Clone, Copy, Debug, Hash)]
pub(crate) struct Asked {
    pub key: usize,
    pub claims: Claims,
    /// How often the secret had been rotated.
    pub version: u32,
    pub time_left: Millis,
}

#[derive(Clone)]
pub(crate) struct Cast {
    pub identities: Vec<Identity>,
    /// An identity's first key is the one that it keeps warm.
    pub keys: Vec<Key>,
}

impl Identity {
    fn draw(rng: &mut Rng) -> Self {
        let life = rng.pick(&[8, 60, 60, 300, 300, 3600, 3600, 86_400]) * SECOND;
        if rng.one_in(4) {
            let (client, timeout) = (rng.below(4), rng.pick(&[10, 90]) * SECOND);
            let proof = Proof::Managed;
            return Self { host: MANAGED_HOST, tenant: 0, client, proof, timeout, life };
        }
        let proofs = [Proof::Secret, Proof::OtherSecret, Proof::SecretFile, Proof::FederatedFile];
        let (host, tenant, client) = (rng.below(2), rng.below(2), rng.below(2));
        let (proof, timeout) = (rng.pick(&proofs), rng.pick(&[5, 30]) * SECOND);
        Self { host, tenant, client, proof, timeout, life }
    }

    fn name(&self) -> (usize, usize, usize, Proof) {
        (self.host, self.tenant, self.client, self.proof)
    }

    pub(crate) fn has_file(&self) -> bool {
        matches!(self.proof, Proof::SecretFile | Proof::FederatedFile)
    }

    pub(crate) fn secret(&self, version: u32) -> String {
        format!("{:?}-{version}", self.proof)
    }

    pub(crate) fn settings(&self, file: &str) -> Vec<(&'static str, String)> {
        let (host, tenant) = (HOSTS[self.host], self.tenant);
        let mut settings = vec![
            ("client_id", format!("app-{}", self.client)),
            ("timeout_seconds", (self.timeout / SECOND).to_string()),
            match self.proof {
                Proof::Managed => ("source", "managed_identity".into()),
                Proof::SecretFile => ("client_secret_file", file.into()),
                Proof::FederatedFile => ("federated_token_file", file.into()),
                Proof::Secret | Proof::OtherSecret => ("client_secret", self.secret(0)),
            },
        ];
        match self.proof {
            Proof::Managed => settings.push(("msi_endpoint", format!("{host}/token"))),
            _ => settings.extend([
                ("authority_host", host.into()),
                ("tenant_id", format!("home-{tenant}")),
                ("additional_tenants", format!("guest-{tenant}")),
            ]),
        }
        settings
    }
}

impl Key {
    pub(crate) fn scopes(&self) -> Vec<String> {
        let listed = (0..SCOPES.len()).filter(|bit| self.scopes >> bit & 1 == 1);
        listed.map(|bit| format!("{}/.default", SCOPES[bit])).collect()
    }
}

impl Cast {
    pub(crate) fn draw(rng: &mut Rng) -> Self {
        let mut identities: Vec<Identity> = Vec::new();
        for _ in 0..2 + rng.below(MOST_IDENTITIES - 1) {
            let new = Identity::draw(rng);
            if identities.iter().all(|old| old.name() != new.name()) {
                identities.push(new);
            }
        }
        let mut keys = Vec::new();
        for (identity, Identity { proof, .. }) in identities.iter().enumerate() {
            let key = Key { identity, scopes: 0b001, guest: false, cae: false };
            keys.extend([key, Key { scopes: 0b010, ..key }]);
            if *proof == Proof::Managed {
                keys.push(Key { scopes: 0b100, ..key });
            } else {
                let both = Key { scopes: 0b011, ..key };
                keys.extend([both, Key { guest: true, ..key }, Key { cae: true, ..key }]);
            }
        }
        Self { identities, keys }
    }

    pub(crate) fn owner(&self, key: usize) -> &Identity {
        &self.identities[self.keys[key].identity]
    }

    pub(crate) fn keys_of(&self, identity: usize) -> std::ops::Range<usize> {
        let before = |limit| self.keys.partition_point(|key| key.identity < limit);
        before(identity)..before(identity + 1)
    }

    /// One of the many ways to spell a call.
    pub(crate) fn spell(&self, key: usize, claims: Claims, rng: &mut Rng) -> TokenRequest {
        let (owner, key) = (self.owner(key), self.keys[key]);
        let mut scopes = key.scopes();
        if rng.one_in(8) {
            scopes.push(scopes[0].clone());
        }
        rng.shuffle(&mut scopes);
        let request = TokenRequest::new(scopes).enable_cae(key.cae);
        let request = request.claims(claims.map_or("", |number| CLAIMS[number]));
        match key.guest {
            true => request.tenant_id(format!("guest-{}", owner.tenant)),
            // A managed identity's tenant is not set, and no token here shows it.
            false if rng.one_in(8) && owner.proof != Proof::Managed => {
                request.tenant_id(format!("HOME-{}", owner.tenant))
            }
            false => request,
        }
    }

    /// `None` for a request that no caller could have caused.
    pub(crate) fn understand(&self, exchange: &Exchange) -> Option<Asked> {
        let request = exchange.request();
        let host = HOSTS.iter().position(|host| request.url.as_str().starts_with(host))?;
        let target = &request.url.as_str()[HOSTS[host].len() + 1..];
        let form = target.split_once('?').map_or(request.body, |(_, query)| query.as_bytes());
        let fields: Vec<_> = form_urlencoded::parse(form).collect();
        let field = |name: &str| Some(&*fields.iter().find(|field| field.0 == name)?.1);

        let (place, tenant) = numbered(target.split('/').next()?).unwrap_or(("home", 0));
        let shown = field("client_secret").or(field("client_assertion"));
        let (proof, version) = shown.map_or(Some(("Managed", 0)), numbered)?;
        let client = numbered(field("client_id")?)?.1;
        let identity = self.identities.iter().position(|it| {
            (it.host, it.tenant, it.client) == (host, tenant, client)
                && format!("{:?}", it.proof) == proof
        })?;

        let (scopes, claims) = (field("scope").or(field("resource"))?, field("claims"));
        let scopes = (0..SCOPES.len()).map(|bit| u8::from(scopes.contains(SCOPES[bit])) << bit);
        let says = |word: &str| claims.is_some_and(|claims| claims.contains(word));
        let key = Key { identity, scopes: scopes.sum(), guest: place == "guest", cae: says("cp1") };
        Some(Asked {
            key: self.keys.iter().position(|it| *it == key)?,
            claims: ["c0", "c1"].into_iter().position(says),
            version: version as u32,
            time_left: exchange.timeout.as_millis() as Millis,
        })
    }
}

fn numbered(text: &str) -> Option<(&str, usize)> {
    let (name, number) = text.split_once('-')?;
    Some((name, number.parse().ok()?))
}
