//! Walks every cloud and every source, and looks for another cloud in all that is sent.
//!
//! No request may leave loopback, so each source runs twice. With the cloud's own authority, the
//! refusal names the host. With a stand-in for it, the script sees the rest of each request.

use aztoken::{Cloud, ErrorKind, Service, Settings, Source};

use crate::support::sources::settings_of;
use crate::support::stand_in::Home;
use crate::support::*;

/// One reply that every issuer, identity endpoint and tool could have given.
const ANY_REPLY: &str = r#"{"access_token":"A","token_type":"Bearer","expires_in":3600,"accessToken":"A","token":"A","expires_on":1800003600,"expiresOn":"2027-01-15T09:00:00Z","value":"J","oidcToken":"J","status":{"token":"J"},"device_code":"D","user_code":"U","verification_uri":"https://localhost:3/device","interval":1}"#;

fn home() -> Home {
    let script = format!("echo '{ANY_REPLY}'");
    let home = Home::with_program("az", &script);
    home.install("azd", "#!/bin/sh\nexec az \"$@\"\n");
    home.install("mint", "#!/bin/sh\necho \"$AZTOKEN_AUDIENCE\"\n");
    home.install("print-token", "#!/bin/sh\nexec az \"$AZTOKEN_RESOURCE\"\n");
    home.write("own-token", "K");
    home.write("tokens", ANY_REPLY);
    home
}

fn calls_the_authority(source: Source) -> bool {
    use Source::*;
    !matches!(source, ManagedIdentity | AzureCli | AzureDeveloperCli | AccessToken | TokenCommand)
}

fn chooses_its_assertions_audience(source: Source) -> bool {
    use Source::*;
    matches!(
        source,
        KubernetesServiceAccount
            | GithubActions
            | AssertionCommand
            | AssertionCallback
            | ManagedIdentityFederation
    )
}

/// The host names, ids and other words in `text`.
fn words(text: &str) -> Vec<String> {
    let text = text.replace("%3A", ":").replace("%2F", "/");
    let words = text.split(|letter: char| !letter.is_alphanumeric() && !".-".contains(letter));
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

/// `api://Name` and `https://host/` without their scheme and slashes.
fn bare(audience: &str) -> String {
    words(audience).pop().unwrap()
}

fn landmarks(cloud: &Cloud<'_>) -> Vec<String> {
    let audiences = cloud.audiences().map(|(_, audience)| audience);
    let others = [cloud.resource_manager_endpoint(), cloud.exchange_audience()];
    audiences
        .chain(others.into_iter().flatten())
        .chain([cloud.authority_host()])
        .map(bare)
        .collect()
}

/// Returns the words of every request and command line, and of the error if there is one.
fn fetch(source: Source, name: &str, service: Service, authority: Option<&str>) -> Vec<String> {
    let (rig, home) = (Rig::scripted(), home());
    rig.script.always(200, ANY_REPLY);
    let endpoint = Cloud::by_name(name).unwrap().authority_host();
    home.write("identity.json", &identity_file("tenant-a", "app-a", endpoint).to_string());
    let settings = settings_of(source, &home, "app-a").cloud(name);
    let settings = authority.into_iter().fold(settings, Settings::authority_host);
    let result = rig
        .client
        .credential(settings)
        .and_then(|credential| rig.finish(credential.token_async(&credential.scope_for(service)?)));
    let mut seen = home.calls();
    seen.extend(rig.script.sent().into_iter().flat_map(|sent| [sent.url, sent.body]));
    if authority.is_none() && calls_the_authority(source) {
        seen.push(failure(result, ErrorKind::Config).message().into());
    } else if let Err(error) = result {
        panic!("{source} in {name}: {error}");
    }
    words(&seen.join(" "))
}

fn assert_stays_in(cloud: &Cloud<'_>, name: &str) {
    let own = landmarks(cloud);
    let foreign: Vec<_> =
        Cloud::built_in().flat_map(landmarks).filter(|it| !own.contains(it)).collect();
    for &source in Source::ALL {
        for service in [Service::ResourceManager, Service::Graph] {
            let Some(audience) = cloud.audience(service) else { continue };
            let mut seen = fetch(source, name, service, None);
            // A supplied token is served without a word to anyone.
            let mut expected = if source == Source::AccessToken { vec![] } else { vec![audience] };
            if calls_the_authority(source) {
                seen.extend(fetch(source, name, service, Some(AUTHORITY)));
                expected.push(cloud.authority_host());
            }
            if chooses_its_assertions_audience(source) {
                expected.push(cloud.exchange_audience().unwrap());
            }
            for word in expected.into_iter().map(bare) {
                assert!(seen.contains(&word), "{source} in {name} lacks {word}: {seen:?}");
            }
            let stray = seen.iter().find(|word| foreign.contains(word));
            assert_eq!(stray, None, "{source} in {name}");
        }
    }
}

#[test]
fn no_source_names_another_clouds_host_or_audience() {
    for cloud in Cloud::built_in() {
        assert_stays_in(cloud, cloud.name());
    }
}

#[test]
fn each_tools_name_for_us_government_moves_every_source() {
    for name in ["USGovernmentCloud", "AzureUSGovernment", "AzureGovernment"] {
        assert_stays_in(Cloud::US_GOVERNMENT, name);
    }
}
