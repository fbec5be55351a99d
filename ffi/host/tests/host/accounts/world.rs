//! A machine whose programs, files and servers all answer for whoever is signed in.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io};

use aztoken::{Credential, HttpResponse, Result, Settings, Source, Token};
use serde_json::{Value, json};

use crate::support::sources::settings_of;
use crate::support::stand_in::Home;
use crate::support::*;

pub(super) const THIRD_SCOPE: &str = "api://audit/.default";
pub(super) const NOBODY: &str = "nobody";
pub(super) const PROFILE: &str = ".azure/azureProfile.json";

/// Makes `$1` the one who is signed in.
const LOG_IN: &str = r#"#!/bin/sh
PATH=/usr/bin:/bin; cd "${0%/*}"
echo "$1" > who; cp "people/$1.profile" .azure/azureProfile.json; cp "people/$1.tokens" tokens
cp "people/$1.identity" identity.json
"#;

/// Prints who answers. A login that the test has planned happens before or after that choice.
const ANSWERER: &str = r#"#!/bin/sh
PATH=/usr/bin:/bin; cd "${0%/*}"
planned() { if [ -e "$1" ]; then ./log-in "$(cat "$1")"; rm "$1"; fi; }
planned early; cat who; planned late
"#;

/// When in the next fetch a login happens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Moment {
    /// Before the source chooses whom it answers for.
    Early,
    Late,
}

pub(super) struct World {
    pub(super) rig: Rig,
    pub(super) home: Home,
    pub(super) source: Source,
    has_cache_dir: bool,
}

/// Good for each of the tests' scopes, for ten hours.
pub(super) fn claims_of(who: &str) -> Value {
    json!({
        "aud": ["api://orders", "api://billing", "api://audit"], "exp": T + 36_000,
        "tid": "tenant-a", "oid": format!("id-of-{who}"), "appid": who,
    })
}

pub(super) fn profile_of(who: &str) -> Value {
    json!({"id": "sub", "tenantId": "tenant-a", "isDefault": true, "user": {"name": format!("{who}@example.test")}})
}

/// Whose token it is.
#[track_caller]
pub(super) fn whose(token: Result<Token>) -> String {
    claims(token.unwrap().value())["appid"].as_str().unwrap().into()
}

impl World {
    /// Alice is signed in.
    pub(super) fn new(source: Source, has_cache_dir: bool) -> Self {
        let script = r#"cat "$HOME/people/$(~/answerer).json" || { echo "run az login or azd auth login" >&2; exit 1; }"#;
        let home = Home::with_program("az", script);
        for name in ["azd", "print-token"] {
            home.install(name, "#!/bin/sh\nexec az \"$@\"\n");
        }
        home.install("mint", "#!/bin/sh\necho J\n");
        home.install("log-in", LOG_IN);
        home.install("answerer", ANSWERER);
        home.write("own-token", "K");
        home.write(PROFILE, "");
        home.write("people/nobody.profile", r#"{"subscriptions": []}"#);
        home.write("people/nobody.tokens", "");
        home.write("people/nobody.identity", "");
        let world = Self { rig: Rig::scripted(), home, source, has_cache_dir };
        for who in ["alice", "bob"] {
            world.add_person(who, &claims_of(who));
        }
        let home = PathBuf::from(world.home.path());
        world.rig.script.answer(move |sent| serve(&home, sent));
        world.log_in("alice");
        world
    }

    pub(super) fn add_person(&self, who: &str, claims: &Value) {
        let token = jwt(claims);
        let output = json!({
            "accessToken": token, "token": token, "expires_on": T + 3600, "expiresOn": "2027-01-15T09:00:00Z",
        });
        let profile = json!({"subscriptions": [profile_of(who)]});
        let identity = identity_file(claims["tid"].as_str().unwrap_or("tenant-a"), who, AUTHORITY);
        self.home.write(&format!("people/{who}.identity"), &identity.to_string());
        self.home.write(&format!("people/{who}.tokens"), &token);
        self.home.write(&format!("people/{who}.json"), &output.to_string());
        self.home.write(&format!("people/{who}.profile"), &profile.to_string());
    }

    pub(super) fn log_in(&self, who: &str) {
        assert!(Command::new(self.path("log-in")).arg(who).status().unwrap().success());
    }

    pub(super) fn log_in_during_next_fetch(&self, who: &str, moment: Moment) {
        self.home.write(if moment == Moment::Early { "early" } else { "late" }, who);
    }

    pub(super) fn path(&self, name: &str) -> PathBuf {
        PathBuf::from(self.home.path()).join(name)
    }

    /// An app is named by its settings, so these name the one that the server now answers for.
    pub(super) fn settings(&self) -> Settings {
        let who = fs::read_to_string(self.path("who")).unwrap();
        let settings = settings_of(self.source, &self.home, who.trim()).authority_host(AUTHORITY);
        if self.has_cache_dir { settings.cache_dir(self.path("cache")) } else { settings }
    }

    pub(super) fn credential(&self) -> Credential {
        self.rig.credential(self.settings())
    }

    pub(super) fn ask(&self, credential: &Credential, scope: &str) -> Result<Token> {
        self.rig.finish(credential.token_async(scope))
    }

    /// What a new process gets.
    pub(super) fn run(&self, settings: Settings, scope: &str) -> Result<Token> {
        let rig = self.rig.another_process();
        rig.finish(rig.client.credential(settings)?.token_async(scope))
    }

    /// The content of each file in `cache_dir` whose name has this ending.
    pub(super) fn stored(&self, ending: &str) -> Vec<String> {
        let paths =
            fs::read_dir(self.path("cache")).into_iter().flatten().map(|it| it.unwrap().path());
        let wanted = paths.filter(|it| it.extension().is_some_and(|it| it == ending));
        wanted.map(|it| fs::read_to_string(it).unwrap()).collect()
    }
}

/// Every issuer, identity endpoint and authority. A refresh token lapses when its person is no
/// longer the one who is signed in.
fn serve(home: &std::path::Path, sent: &Sent) -> io::Result<HttpResponse> {
    if sent.url.starts_with("https://localhost:3") {
        return reply(200, r#"{"value":"J","oidcToken":"J","status":{"token":"J"}}"#);
    } else if sent.url.ends_with("/devicecode") {
        return reply(200, DEVICE_CODE);
    }
    let who = String::from_utf8(Command::new(home.join("answerer")).output()?.stdout).unwrap();
    let who = who.trim();
    if who == NOBODY || sent.field("refresh_token").is_some_and(|it| it != format!("refresh-{who}"))
    {
        return reply(400, r#"{"error":"invalid_grant"}"#);
    }
    let token = fs::read_to_string(home.join(format!("people/{who}.tokens")))?;
    let body = json!({"access_token": token, "expires_in": 3600, "refresh_token": format!("refresh-{who}")});
    reply(200, &body.to_string())
}
