//! Every version of the files stays readable.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use aztoken::{ErrorKind, Settings, Source};
use aztoken_core::Fingerprinter;

use super::Machine;
use super::sign_ins::{Office, person};
use crate::support::*;

const TOKEN_NAME: &str = "9c9629768ff86e7e94976fd8f52f6e83-95b59f8c9b232b1245a6978de8b7ba20.token";
const TOKEN: &str = include_str!("v1.token");
const SIGN_IN_NAME: &str = "58a77b72c5201592891f902e311cf506.signin";
const SIGN_IN: &str = include_str!("v1.signin");
const SECOND_SIGN_IN_NAME: &str = "d0765c825f55358716f6b3ce435e31c2.signin";
const SIGN_IN_2_NAME: &str = "c3043f344849fa46843739eea0876965.signin";
const SIGN_IN_2: &str = include_str!("v2.signin");
const FIXTURE_BOOT: &str = r#""boot":"00000000-0000-4000-8000-000000000000","#;

fn machine_with(name: &str, content: &str) -> Machine {
    let machine = Machine::new();
    fs::create_dir(machine.directory()).unwrap();
    fs::set_permissions(machine.directory(), PermissionsExt::from_mode(0o700)).unwrap();
    add_file(&machine, name, content);
    machine
}

fn add_file(machine: &Machine, name: &str, content: &str) {
    let path = machine.directory().join(name);
    fs::write(&path, content).unwrap();
    fs::set_permissions(path, PermissionsExt::from_mode(0o600)).unwrap();
}

/// The file with one change, and the checksum that goes with it.
fn edited(file: &str, from: &str, to: &str) -> String {
    let json = file.lines().next().unwrap().replace(from, to);
    let digest = Fingerprinter::default().add(json.as_bytes()).finish();
    let sum = digest.as_bytes()[..16].iter().map(|byte| format!("{byte:02x}"));
    format!("{json}\n{}\n", sum.collect::<Vec<_>>().concat())
}

fn of_this_boot(entry: &str) -> String {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id");
    let member = boot.map(|id| format!(r#""boot":"{}","#, id.trim())).unwrap_or_default();
    edited(entry, FIXTURE_BOOT, &member)
}

/// The settings that the released command had when it named a file for these tests.
fn as_released(settings: Settings) -> Settings {
    let variables = [("PATH", "/bin"), ("AZTOKEN_ALLOWED_HOSTS", "127.0.0.1,localhost,::1")];
    settings.environment(variables).directory("/").authority_host(AUTHORITY)
}

fn first_person() -> Settings {
    person().tenant_id("tenant-a").client_id("app-a")
}

fn second_person() -> Settings {
    as_released(first_person().subscription_id("second"))
}

fn version_1_sign_in(who: &str) -> String {
    edited(SIGN_IN, "stored-sign-in", &format!("{who}-0"))
}

#[test]
fn an_entry_of_either_version_gives_its_token_and_then_its_failure() {
    for fixture in [TOKEN, include_str!("v2.token")] {
        assert_eq!(edited(fixture, FIXTURE_BOOT, FIXTURE_BOOT), fixture);
        let machine = machine_with(TOKEN_NAME, &of_this_boot(fixture));
        let token = machine.process(secret()).1.token(SCOPE).unwrap();
        assert_eq!(token.value(), "stored-token", "{:?}", machine.files());
        assert_eq!((token.refresh_on(), token.expires_on()), (at(T + 100), at(T + 300)));
        machine.rig.pass(270);
        assert_says(
            &failure(machine.try_run(secret()), ErrorKind::Unavailable),
            "too many requests",
        );
        machine.rig.pass(330);
        assert_eq!(machine.run(), "T1");
    }
}

#[test]
fn another_boot_or_version_costs_one_fetch() {
    let newer = edited(&of_this_boot(TOKEN), r#""version":1"#, r#""version":3"#);
    for content in [TOKEN, &newer] {
        let machine = machine_with(TOKEN_NAME, content);
        assert_eq!([machine.run(), machine.run()], ["T1", "T1"]);
        assert!(machine.file("token").ends_with(TOKEN_NAME));
    }
}

#[test]
fn a_version_1_token_is_served_only_where_its_name_shows_whose_it_is() {
    let of = |source| machine(&[]).source(source);
    for (identity, settings, is_served) in [
        ("5a86885d26a411250c9801b69b27286b", app().command(["echo", "J"]), true),
        ("13f659a91b8ee0f24e67fa7a9dc3f938", imds().client_id("app-a"), true),
        ("eb57aa5be7fd9dd8d0f15ce86e40dd83", imds().system_assigned(true), false),
        (
            "d5be0414bef0780c70ca4dbb4c76fbf6",
            of(Source::TokenCommand).command(["echo", "fresh"]),
            false,
        ),
        ("5edcc6e5a6696bcf2fd39d061d14a0dc", app().source(Source::DeviceCode), false),
    ] {
        let machine =
            machine_with(&format!("{identity}{}", &TOKEN_NAME[32..]), &of_this_boot(TOKEN));
        let (rig, credential) = machine.process(as_released(settings));
        let is_stored = || rig.ask(&credential).is_ok_and(|it| it.value() == "stored-token");
        assert_eq!(is_stored(), is_served, "{identity}");
        credential.forget();
        assert!(!is_stored(), "{identity}");
    }
}

#[test]
fn a_version_1_sign_in_becomes_version_2_without_a_prompt() {
    let office = Office::new(machine_with(SIGN_IN_NAME, SIGN_IN));
    assert_eq!(office.run(first_person()), "stored");
    assert_eq!(office.machine.rig.script.last().field("refresh_token").unwrap(), "stored-sign-in");
    assert_eq!(office.sign_in_files(), [SIGN_IN_2]);
    assert!(office.machine.file("signin").ends_with(SIGN_IN_2_NAME));
    assert_eq!(
        (office.run(first_person().subscription_id("any")), office.prompts()),
        ("stored".into(), 0)
    );
}

#[test]
fn a_version_2_sign_in_is_used_and_a_later_one_costs_a_prompt() {
    let newer = edited(SIGN_IN_2, r#""version":2"#, r#""version":3"#);
    for (content, who, prompts) in [(SIGN_IN_2, "stored", 0), (&newer, "alice", 1)] {
        let office = Office::new(machine_with(SIGN_IN_2_NAME, content));
        assert_eq!((office.run(first_person()), office.prompts()), (who.into(), prompts));
    }
}

#[test]
fn an_outage_leaves_a_version_1_sign_in_as_it_was() {
    let office = Office::new(machine_with(SIGN_IN_NAME, SIGN_IN));
    office.machine.rig.script.always(503, "");
    failure(office.machine.try_run(first_person()), ErrorKind::Unavailable);
    assert_eq!(office.sign_in_files(), [SIGN_IN]);
}

#[test]
fn two_peoples_version_1_sign_ins_each_stay_with_their_settings() {
    let office = Office::new(machine_with(SIGN_IN_NAME, &version_1_sign_in("alice")));
    add_file(&office.machine, SECOND_SIGN_IN_NAME, &version_1_sign_in("admin"));
    for _ in 0..2 {
        assert_eq!([office.run(first_person()), office.run(second_person())], ["alice", "admin"]);
        office.machine.rig.pass(3600);
    }
    assert_eq!((office.sign_in_files().len(), office.prompts()), (1, 0));
}

#[test]
fn a_damaged_version_1_sign_in_does_not_lead_to_another_persons() {
    let office = Office::new(machine_with(SIGN_IN_2_NAME, SIGN_IN_2));
    add_file(&office.machine, SECOND_SIGN_IN_NAME, &SIGN_IN[..20]);
    assert_eq!((office.run(second_person()), office.prompts()), ("alice".into(), 1));
}

#[test]
fn an_interrupted_migration_is_finished() {
    let office = Office::new(machine_with(SIGN_IN_2_NAME, SIGN_IN_2));
    add_file(&office.machine, SIGN_IN_NAME, SIGN_IN);
    office.run(first_person());
    assert_eq!(office.machine.rig.script.last().field("refresh_token").unwrap(), "stored-1");
    assert_eq!((office.sign_in_files().len(), office.prompts()), (1, 0));
}

#[test]
fn forget_ends_every_version_1_sign_in_whatever_its_settings() {
    for (has_migrated, settings) in [
        (true, first_person()),
        (false, first_person()),
        (false, first_person().subscription_id("never-used")),
    ] {
        let office = Office::new(machine_with(SIGN_IN_NAME, &version_1_sign_in("alice")));
        add_file(&office.machine, SECOND_SIGN_IN_NAME, &version_1_sign_in("alice"));
        if has_migrated {
            office.run(first_person());
        }
        office.machine.process(settings).1.forget();
        assert!(!office.sign_in_files().concat().contains("alice"));
        office.seat("bob");
        assert_eq!([office.run(first_person()), office.run(second_person())], ["bob", "bob"]);
        assert_eq!((office.prompts(), office.sign_in_files().len()), (2, 1));
    }
}

#[test]
fn forget_before_a_migration_signs_out_every_account_that_the_file_may_be() {
    let office = Office::new(machine_with(SECOND_SIGN_IN_NAME, &version_1_sign_in("alice")));
    let at_home = |who| first_person().tenant_id(format!("tenant-of-{who}"));
    for who in ["alice", "bob"] {
        office.seat(who);
        office.run(at_home(who));
    }
    office.machine.process(second_person()).1.forget();
    assert_eq!(office.sign_in_files(), [""]);
    office.seat("alice");
    assert_eq!((office.run(at_home("alice")), office.prompts()), ("alice".into(), 3));
}

#[test]
fn settings_whose_version_1_sign_in_has_ended_do_not_get_another_persons() {
    let office = Office::new(machine_with(SIGN_IN_2_NAME, SIGN_IN_2));
    add_file(&office.machine, SECOND_SIGN_IN_NAME, &version_1_sign_in("admin"));
    office.machine.process(first_person().client_id("another-app")).1.forget();
    office.machine.process(second_person()).1.forget();
    assert_eq!([office.run(first_person()), office.run(second_person())], ["stored", "alice"]);
}

#[test]
fn a_migration_under_way_does_not_undo_a_sign_out() {
    let office = Office::new(machine_with(SIGN_IN_NAME, &version_1_sign_in("alice")));
    let (rig, credential) = office.machine.process(first_person());
    rig.script.hold("refresh_token=alice");
    let call = waiting(credential.token_async(SCOPE));
    rig.script.wait_for_requests(1);
    office.machine.process(second_person()).1.forget();
    rig.script.release();
    failure(rig.finish(call), ErrorKind::InteractionRequired);
    assert_eq!(office.sign_in_files(), [""]);
}

#[test]
fn of_several_version_1_sign_ins_none_is_guessed_to_serve_new_settings() {
    let office = Office::new(machine_with(SIGN_IN_NAME, &version_1_sign_in("admin")));
    add_file(&office.machine, SECOND_SIGN_IN_NAME, &version_1_sign_in("bob"));
    for _ in 0..2 {
        assert_eq!(office.run(first_person()), "admin");
        office.machine.rig.pass(3600);
    }
    assert_eq!((office.run(first_person().proxy("none")), office.prompts()), ("alice".into(), 1));
}
