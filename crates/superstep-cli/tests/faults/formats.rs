//! Each folder in `formats` holds files as one release wrote them. Every later one must open them.

use std::fs;
use std::path::Path;

use serde_json::{Map, Value, json};

use crate::bank::receipt;
use crate::payday::{
    DATABASE, Day, NO_ADDRESS, Payday, fixtures, newest_fixture, replace_in, words,
};
use crate::wait_until;

const DONE: Day = Day { name: "done", rounds: 1 };
/// Long enough to have a snapshot.
const PAUSED: Day = Day { name: "paused", rounds: 10 };
const UNKNOWN: Day = Day { name: "unknown", rounds: 1 };
const SAVED: Day = Day { name: "saved", rounds: 1 };

/// What `show` said of each run when the fixture was made.
fn shown_in(fixture: &Path) -> Map<String, Value> {
    serde_json::from_slice(&fs::read(fixture.join("shown.json")).unwrap()).unwrap()
}

pub(crate) fn run_ids() -> Vec<String> {
    shown_in(&newest_fixture()).keys().cloned().collect()
}

fn show(payday: &Payday, run: &str) -> Value {
    let mut shown = payday.tell(&format!("show {run}")).last();
    shown["steps"] = shown["steps"].as_array().unwrap().len().into();
    shown["spans"] = payday.tell(&format!("trace {run}")).lines().len().into();
    shown
}

/// A later release may say more.
#[track_caller]
fn assert_includes(now: &Value, then: &Value, at: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(then)) => {
            then.iter()
                .for_each(|(name, it)| assert_includes(&now[name], it, &format!("{at}.{name}")));
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_includes(now, then, at));
        }
        _ => assert_eq!(now, then, "at {at}"),
    }
}

fn turn(payday: &Payday, text: &str) -> Value {
    payday
        .tell(&format!("run echo.graph.json --thread chat --run-id {text} --input \"{text}\""))
        .output()
}

#[test]
fn graphs_settings_and_test_files_of_every_format_work() {
    for fixture in fixtures() {
        let payday = Payday::restored(&fixture);
        let tested = payday.sandbox.human(&["test", "payday.test.json"]);
        assert!(tested.stdout.contains("1 passed, 0 failed"), "{tested:#?}");
        let day = Day { name: "new", rounds: 1 };
        assert_eq!(payday.see_through(payday.obey(&day.start())), day.output());
        payday.assert_paid(day.payments());
    }
}

#[test]
fn a_database_of_every_format_opens_whole_and_its_runs_go_on() {
    for fixture in fixtures() {
        let (payday, shown) = (Payday::restored(&fixture), shown_in(&fixture));
        assert_eq!(payday.tell("runs").lines().len(), shown.len());
        shown.iter().for_each(|(run, then)| assert_includes(&show(&payday, run), then, run));

        assert_eq!(payday.see_through(payday.obey(&PAUSED.resume())), PAUSED.output());

        let in_doubt = payday.obey(&UNKNOWN.resume());
        assert_eq!(in_doubt.interrupt()["reason"], "unknown_outcome");
        let supply = json!({ "action": "supply", "result": receipt("unknown close") });
        assert_eq!(payday.see_through(payday.sandbox.answer(&in_doubt, supply)), UNKNOWN.output());

        assert_eq!(payday.see_through(payday.tell("resume fork")), DONE.output());
        assert_eq!(turn(&payday, "three"), "one / one / two / one / one / two / three");
        assert_eq!(payday.bank.paid(), ["paused bonus of 7", "paused close", "unknown bonus of 7"]);
    }
}

#[test]
fn a_saved_run_of_every_format_opens_unchanged_and_goes_on() {
    for fixture in fixtures() {
        let (payday, bytes) =
            (Payday::restored(&fixture), fs::read(fixture.join("saved.run")).unwrap());
        assert_eq!(payday.tell("open saved.run").run_id(), SAVED.name);
        assert!(fs::read(payday.sandbox.path("saved.run")).unwrap() == bytes);

        let asking = payday.obey(&payday.answers(&payday.obey(&SAVED.resume())));
        assert_eq!(asking.interrupt()["reason"], "confirm");
        assert_eq!(
            payday.sandbox.answer(&asking, json!({ "action": "send" })).output(),
            SAVED.output()
        );
        assert_eq!(payday.bank.paid(), ["saved bonus of 7"]);
    }
}

/// This also fails when a format has moved on and has no fixture yet.
#[test]
fn the_version_after_the_newest_fixture_s_is_refused_untouched() {
    for (file, command) in [
        ("pay.graph.json", "run payday.graph.json"),
        ("superstep.json", "resume paused"),
        ("payday.test.json", "test payday.test.json"),
        ("saved.run", "open saved.run"),
        (DATABASE, "resume paused"),
    ] {
        let payday = Payday::restored(&newest_fixture());
        let path = payday.sandbox.path(file);
        let why = if file.ends_with(".json") {
            let mut newer = payday.sandbox.read(file);
            let version = newer["version"].as_u64().unwrap();
            newer["version"] = json!(version + 1);
            payday.sandbox.write(file, &newer);
            format!("reads version {version}")
        } else {
            let database = rusqlite::Connection::open(&path).unwrap();
            let version: u32 =
                database.query_row("PRAGMA user_version", [], |row| row.get(0)).unwrap();
            database.pragma_update(None, "user_version", version + 1).unwrap();
            "a newer Superstep wrote it".to_owned()
        };
        let (before, ran) = (fs::read(&path).unwrap(), payday.tell(command));
        assert!(
            ran.code != Some(0) && (ran.stdout.clone() + &ran.stderr).contains(&why),
            "{ran:#?}"
        );
        assert!(fs::read(&path).unwrap() == before && payday.bank.paid().is_empty());
    }
}

#[test]
#[ignore = "adds the generated files to the newest folder of `formats`"]
fn make_the_newest_fixture() {
    let (payday, fixture) = (Payday::new(), newest_fixture());
    assert!(!fixture.join("runs.db").exists(), "a fixture is never rewritten; start a new folder");
    let succeeds = |line| assert_eq!(payday.tell(line).code, Some(0), "{line}");

    payday.obey(&SAVED.start()).interrupt();
    succeeds("save saved --out saved.run");
    succeeds("delete saved --abandon");
    payday.see_through(payday.obey(&DONE.start()));
    succeeds("save-test done");
    replace_in(
        &payday.sandbox.path("payday.test.json"),
        &payday.bank.address.to_string(),
        NO_ADDRESS,
    );
    payday.tell("fork done --step 3 --pause --run-id fork").interrupt();
    payday.obey(&[PAUSED.start(), words("--run-to desk/closer/tools")].concat()).interrupt();
    turn(&payday, "one");
    turn(&payday, "two");
    payday.bank.hold("unknown close");
    let mut child = payday.command(&UNKNOWN.start()).spawn().unwrap();
    wait_until(|| payday.bank.is_holding());
    child.kill().unwrap();
    child.wait().unwrap();

    let runs = payday.tell("runs").lines();
    let ids = runs.iter().map(|run| run["run_id"].as_str().unwrap());
    let lines = Vec::from_iter(ids.map(|id| format!("{}: {}", json!(id), show(&payday, id))));
    fs::write(fixture.join("shown.json"), format!("{{\n{}\n}}\n", lines.join(",\n"))).unwrap();
    for file in [DATABASE, "saved.run", "payday.test.json"].map(|it| payday.sandbox.path(it)) {
        fs::copy(&file, fixture.join(file.file_name().unwrap())).unwrap();
    }
}
