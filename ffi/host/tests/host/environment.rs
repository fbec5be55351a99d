//! Which identity the variables choose.

use aztoken::{ErrorKind, Settings, Source};

use crate::support::*;

const IDS: [(&str, &str); 3] = [
    ("AZURE_TENANT_ID", "tenant-env\t"),
    ("AZURE_CLIENT_ID", "app-env"),
    ("AZURE_AUTHORITY_HOST", AUTHORITY),
];
const SECRET: (&str, &str) = ("AZURE_CLIENT_SECRET", "secret-env");

fn from_env(variables: &[(&str, &str)]) -> Settings {
    machine(variables).use_environment(true)
}

fn ids_and<'a>(more: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    [&IDS[..], more].concat()
}

#[test]
fn the_azure_variables_make_a_credential_that_says_why() {
    let rig = Rig::scripted();
    let credential = rig.credential(from_env(&ids_and(&[SECRET])));
    assert_eq!(rig.ask(&credential).unwrap().source(), Source::ClientSecret);
    assert!(credential.reason().contains("AZURE_CLIENT_SECRET"), "{}", credential.reason());
    assert_eq!(rig.script.last().url, format!("{AUTHORITY}/tenant-env/oauth2/v2.0/token"));
    assert_eq!(rig.script.last().field("client_secret").unwrap(), "secret-env");
}

#[test]
fn variables_fill_no_gap_without_use_environment() {
    let rig = Rig::scripted();
    let variables = ids_and(&[SECRET, ("AZTOKEN_CLIENT_ID", "app-own")]);
    rig.refusal(machine(&variables));
    assert_says(&rig.refusal(machine(&variables).tenant_id("a").client_secret("s")), "client_id");
}

#[test]
fn a_setting_beats_an_aztoken_variable_which_beats_an_azure_one() {
    let rig = Rig::scripted();
    let settings = from_env(&ids_and(&[SECRET, ("AZTOKEN_CLIENT_ID", "app-own")]));
    assert_eq!(rig.credential(settings.clone()).client_id(), Some("app-own"));
    assert_eq!(rig.credential(settings.client_id("app-a")).client_id(), Some("app-a"));
}

#[test]
fn an_empty_setting_is_not_filled_from_the_environment() {
    let settings = from_env(&ids_and(&[SECRET])).client_id("");
    assert_says(&Rig::scripted().refusal(settings), "client_id");
}

#[test]
fn blank_variables_are_unset_and_a_gap_is_named() {
    let rig = Rig::scripted();
    let blank = [("AZURE_TENANT_ID", ""), ("AZURE_CLIENT_ID", " "), ("AZURE_CLIENT_SECRET", "")];
    assert_eq!(rig.credential(from_env(&blank)).reason(), rig.credential(from_env(&[])).reason());
    let error = rig.refusal(from_env(&ids_and(&[("AZURE_CLIENT_SECRET", "")])));
    assert!(error.to_string().to_lowercase().contains("client_secret"), "{error}");
}

#[test]
fn a_bad_variable_is_named() {
    let rig = Rig::scripted();
    for bad in [("AZTOKEN_TIMEOUT_SECONDS", "soon"), ("AZTOKEN_TENANT_ID", "a/b")] {
        assert_says(&rig.refusal(from_env(&ids_and(&[SECRET, bad]))), bad.0);
    }
}

#[test]
fn the_projected_file_is_a_fact_of_the_machine_and_the_ids_on_the_object_win() {
    let (rig, file) = (Rig::scripted(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, "J1\n").unwrap();
    let pod = ids_and(&[("AZURE_FEDERATED_TOKEN_FILE", file.path().to_str().unwrap())]);
    let object = machine(&pod).source(Source::WorkloadIdentity).tenant_id("a").client_id("app-a");
    for (settings, client_id) in [(from_env(&pod), "app-env"), (object, "app-a")] {
        assert_eq!(rig.ask(&rig.credential(settings)).unwrap().source(), Source::WorkloadIdentity);
        assert_eq!(rig.script.last().field("client_id").unwrap(), client_id);
        assert_eq!(rig.script.last().field("client_assertion").unwrap(), "J1");
    }
}

#[test]
fn an_explicit_proof_is_not_disturbed_by_the_variables_of_other_sources() {
    let rig = Rig::scripted();
    let ambient = ids_and(&[
        SECRET,
        ("AZURE_FEDERATED_TOKEN_FILE", "/missing"),
        ("MSI_ENDPOINT", IMDS),
        ("MSI_SECRET", "h"),
    ]);
    rig.value(&rig.credential(from_env(&ambient).client_secret("s3cr3t")));
    assert_eq!(rig.script.last().field("client_secret").unwrap(), "s3cr3t");
    rig.value(&rig.credential(from_env(&ambient).federated_token("J1")));
    assert_eq!(rig.script.last().field("client_assertion").unwrap(), "J1");
    assert!(rig.script.sent().iter().all(|sent| sent.url.starts_with(AUTHORITY)));
}

#[test]
fn a_failure_never_becomes_another_identity() {
    let rig = Rig::scripted();
    rig.script.reject();
    let variables = ids_and(&[SECRET, ("IDENTITY_ENDPOINT", IMDS), ("IDENTITY_HEADER", "h")]);
    failure(rig.ask(&rig.credential(from_env(&variables))), ErrorKind::Rejected);
    assert_eq!(rig.script.count(), 1);
}

#[test]
fn imds_is_used_only_when_managed_identity_is_named() {
    let rig = Rig::scripted();
    assert_eq!(rig.credential(from_env(&[])).source(), Source::AzureCli);
    rig.refusal(from_env(&IDS));
    for name in [
        ("AZTOKEN_SOURCE", "managed_identity"),
        ("AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential"),
    ] {
        let credential = rig.credential(from_env(&ids_and(&[name, SECRET])).msi_endpoint(IMDS));
        assert_eq!(rig.ask(&credential).unwrap().source(), Source::ManagedIdentity);
        assert_eq!(rig.script.last().field("client_id").unwrap(), "app-env");
    }
}

#[test]
fn the_environment_implies_the_system_assigned_identity_except_on_imds_in_a_pod() {
    let rig = Rig::scripted();
    let named = |variables| from_env(variables).source(Source::ManagedIdentity);
    rig.value(&rig.credential(named(&[]).msi_endpoint(IMDS)));
    assert_eq!(rig.script.last().field("client_id"), None);

    let pod = [("KUBERNETES_SERVICE_HOST", "127.0.0.1")];
    assert_says(&rig.refusal(named(&pod).msi_endpoint(IMDS)), "system_assigned");
    rig.value(&rig.credential(named(&pod).msi_endpoint(IMDS).system_assigned(true)));
    let container_app = [pod[0], ("IDENTITY_ENDPOINT", IMDS), ("IDENTITY_HEADER", "h")];
    rig.value(&rig.credential(named(&container_app)));
}

#[test]
fn an_explicit_selector_beats_the_client_id_of_the_environment() {
    let rig = Rig::scripted();
    let settings = from_env(&IDS).source(Source::ManagedIdentity).msi_endpoint(IMDS);
    rig.value(&rig.credential(settings.managed_identity_object_id("object-a")));
    assert_eq!(rig.script.last().field("object_id").unwrap(), "object-a");
    assert_eq!(rig.script.last().field("client_id"), None);
}
