//! `WWW-Authenticate` headers.

use aztoken_core::challenge::{Claims, Target};
use aztoken_core::{ErrorKind, Failure};

const JSON: &str = r#"{"a":"???>>>"}"#;
const STANDARD: &str = "eyJhIjoiPz8/Pj4+In0=";
const VAULT: &str = "mine.vault.azure.net";

/// `@` stands for [`JSON`] in base64.
fn claims(headers: &[&str]) -> Option<Result<String, ErrorKind>> {
    let headers: Vec<_> = headers.iter().map(|header| header.replace('@', STANDARD)).collect();
    let found = Claims::find(headers.iter().map(String::as_str))?;
    Some(found.decode(&mut [0; 64]).map(String::from).map_err(|failure| failure.kind()))
}

fn target(parameters: &str, host: &str) -> Result<(String, Option<String>), Failure> {
    let header = format!("Bearer {parameters}");
    let target = Target::find([header.as_str()], host)?;
    Ok((target.scope().to_string(), target.tenant_id().map(String::from)))
}

#[test]
fn claims_are_found_in_every_layout() {
    let layouts: &[&[&str]] = &[
        &[r#"Bearer realm="", error="insufficient_claims", claims="@""#],
        &[r#"bearer CLAIMS = "@" ,, Error=insufficient_claims"#],
        &["Bearer error=insufficient_claims claims=@"],
        &[r#"Negotiate YQ==, Basic, NTLM YWI=, Bearer claims="@", error="insufficient_claims""#],
        &[r#"Bearer a="\", Basic b=\\", error="insufficient\_claims", claims="@""#],
        &[r#"Basic realm="open"#, r#"Bearer error="insufficient_claims", claims="@""#],
        &[
            r#"Bearer error=insufficient_claims, claims="", Bearer error=insufficient_claims, claims=@"#,
        ],
        &["Bearer error=invalid_token, claims=e30", "Bearer error=insufficient_claims, claims=@"],
        &[
            "Bearer error=insufficient_claims, claims=@, Bearer error=insufficient_claims, claims=e30",
        ],
        &["Bearer error=invalid_token, claims=@"],
    ];
    for headers in layouts {
        assert_eq!(claims(headers), Some(Ok(JSON.into())), "{headers:?}");
    }
}

#[test]
fn claims_outside_a_bearer_claims_challenge_are_ignored() {
    for header in [
        "",
        "Bearer claims=@",
        "PoP error=insufficient_claims, claims=@",
        "Bearer error=insufficient_claims, PoP claims=@",
        "Basic Bearer error=insufficient_claims, claims=@",
        r#"Basic realm="a, Bearer error=insufficient_claims, claims=@, b""#,
        r#"Bearer error=insufficient_claims, claims="@"#,
    ] {
        assert_eq!(claims(&[header]), None, "{header}");
    }
}

#[test]
fn claims_are_a_json_object_in_either_alphabet() {
    let decode = |text| claims(&[&format!(r#"Bearer error=insufficient_claims, claims="{text}""#)]);
    for text in ["eyJhIjoiPz8_Pj4-In0=", "eyJhIjoiPz8_Pj4-In0", r"eyJhIjoiPz8\/Pj4+In0"] {
        assert_eq!(decode(text), Some(Ok(JSON.into())), "{text}");
    }
    for text in ["{}", "W10=", "e", "=", "e3=0", "/w=="] {
        assert_eq!(decode(text), Some(Err(ErrorKind::Protocol)), "{text}");
    }
}

#[test]
fn a_small_buffer_is_told_the_size_that_works() {
    let found = Claims::find(["Bearer error=insufficient_claims, claims=e30="]).unwrap();
    let needed = found.decode(&mut []).unwrap_err().needed().unwrap();
    assert_eq!(found.decode(&mut vec![0; needed]).unwrap(), "{}");
}

#[test]
fn a_vault_names_its_scope_and_tenant() {
    let resource = r#"resource="https://vault.azure.net""#;
    for (more, scope, tenant) in [
        (r#"authorization="https://login.test/t-1""#, ".default", Some("t-1")),
        ("authorization_uri=https://login.test/t-1/oauth2/authorize", ".default", Some("t-1")),
        ("authorization=https://login.test/ADFS/t-1", ".default", None),
        ("authorization=https://login.test/common", ".default", None),
        ("authorization=https://login.test?a=/t-1", ".default", None),
        ("scope=https://vault.azure.net/read", "read", None),
    ] {
        let expected = (format!("https://vault.azure.net/{scope}"), tenant.map(String::from));
        assert_eq!(target(&format!("{resource}, {more}"), VAULT).unwrap(), expected);
    }
}

#[test]
fn only_a_host_below_the_resource_gets_its_scope() {
    let ask = |host| target("resource=https://vault.azure.net", host);
    assert!(ask("Mine.VAULT.azure.net:443").is_ok());
    for host in [
        "",
        "vault.azure.net",
        ".vault.azure.net",
        "myvault.azure.net",
        "a.vault.azure.net.other.test",
        "other.test/.vault.azure.net",
        "a.vault.azure.net:1@other.test",
    ] {
        assert!(ask(host).unwrap_err().message().contains("not in"), "{host}");
    }
}

#[test]
fn a_doubtful_target_is_refused() {
    for (parameters, words) in [
        ("realm=a", "no Bearer challenge"),
        ("resource=https://vault.azure.net, scope=https://graph.test/.default", "not in"),
        (r#"scope="https://vault.azure.net/a https://graph.test/b""#, "plain https"),
        ("resource=https://vault.azure.net@graph.test", "plain https"),
        ("resource=http://vault.azure.net", "plain https"),
        ("resource=https://vault.azure.net, authorization=https://login.test/../a", "tenant"),
    ] {
        assert!(target(parameters, VAULT).unwrap_err().message().contains(words), "{parameters}");
    }
}

#[test]
fn no_header_panics_or_yields_a_foreign_scope_or_claims_that_are_not_json() {
    let pieces: Vec<_> = concat!(
        "Bearer |, Bearer |Basic |,| |\"|\\|=|é|\0|.|/|e30|error=insufficient_claims,|claims=|",
        "claims=e30,|resource=|scope=|authorization=|https://vault.azure.net|https://graph.test"
    )
    .split('|')
    .collect();
    let mut random = fastrand::Rng::with_seed(8);
    let (mut decoded, mut targets) = (0, 0);
    for _ in 0..5_000 {
        let tail = (0..random.usize(..12)).map(|_| pieces[random.usize(..pieces.len())]);
        let header: String = ["Bearer "].into_iter().chain(tail).collect();
        let mut scratch = vec![0; header.len()];
        if let Some(Ok(json)) = Claims::find([&*header]).map(|it| it.decode(&mut scratch)) {
            assert!(serde_json::from_str::<serde_json::Value>(json).unwrap().is_object());
            decoded += 1;
        }
        if let Ok(target) = Target::find([&*header], VAULT) {
            let scope = target.scope().to_string();
            assert_eq!(scope.split('/').nth(2), Some("vault.azure.net"), "{header}");
            targets += 1;
        }
    }
    assert!(decoded > 0 && targets > 0, "{decoded} and {targets}");
}
