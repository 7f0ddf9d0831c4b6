//! The workspace that the faults are tried on, and a careful person who sees its runs through.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::bank::{Bank, receipt};
use crate::sandbox::{Ran, Sandbox};

pub(crate) const DATABASE: &str = ".superstep/runs.db";
/// What fixtures have in place of the bank's address.
pub(crate) const NO_ADDRESS: &str = "127.0.0.1:0";
const BONUS: u32 = 7;

pub(crate) struct Payday {
    pub sandbox: Sandbox,
    pub bank: Bank,
    /// Whether its runs began with a bank at another address.
    has_moved: bool,
}

/// One run of `payday.graph.json`. Its name is its id, and begins each of its payments.
#[derive(Clone, Copy)]
pub(crate) struct Day<'a> {
    pub name: &'a str,
    pub rounds: u32,
}

/// The folders of stored formats, oldest first.
pub(crate) fn fixtures() -> Vec<PathBuf> {
    let formats = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/faults/formats");
    (1..).map(|number: u32| formats.join(number.to_string())).take_while(|it| it.is_dir()).collect()
}

pub(crate) fn newest_fixture() -> PathBuf {
    fixtures().pop().unwrap()
}

pub(crate) fn replace_in(file: &Path, old: &str, new: &str) {
    fs::write(file, fs::read_to_string(file).unwrap().replace(old, new)).unwrap();
}

pub(crate) fn words(line: &str) -> Vec<String> {
    line.split(' ').map(str::to_owned).collect()
}

impl Day<'_> {
    pub(crate) fn start(self) -> Vec<String> {
        let input = json!({ "name": self.name, "rounds": self.rounds });
        words(&format!("run payday.graph.json --run-id {} --input {input}", self.name))
    }

    pub(crate) fn resume(self) -> Vec<String> {
        words(&format!("resume {}", self.name))
    }

    /// What it must pay.
    pub(crate) fn payments(self) -> Vec<String> {
        let Self { name, rounds } = self;
        let each_round = ["charge", "notice", "fee", "a", "b", "c", "pay", "file"];
        let rounds = (1..=rounds).flat_map(|n| each_round.map(|what| format!("{name} {n} {what}")));
        rounds.chain([format!("{name} close"), format!("{name} bonus of {BONUS}")]).collect()
    }

    /// What it must end with.
    pub(crate) fn output(self) -> Value {
        let paid = |what: &str| receipt(&format!("{} {what}", self.name));
        let said = |what: &str| paid(what)["receipt"].as_str().unwrap().to_owned();
        let receipts = (1..=self.rounds).map(|n| {
            let [charge, notify, fee, a, b, c] =
                ["charge", "notice", "fee", "a", "b", "c"].map(|what| paid(&format!("{n} {what}")));
            json!({ "charge": charge, "notify": notify, "review": { "fee": fee, "batch": [a, b, c] } })
        });
        let notes = (1..=self.rounds).map(|n| {
            let [pay, file] = ["pay", "file"].map(|what| said(&format!("{n} {what}")));
            format!("Paid with {pay} and filed with {file}.")
        });
        let notes = notes.chain([format!("The closer says: Closed with {}.", said("close"))]);
        let (receipts, notes) = (Vec::from_iter(receipts), Vec::from_iter(notes));
        let state = json!({ "round": self.rounds, "receipts": receipts, "notes": notes });
        json!({ "bonus": said(&format!("bonus of {BONUS}")), "state": state })
    }
}

impl Payday {
    /// The graphs and settings, with no runs.
    pub(crate) fn new() -> Self {
        Self::with_files_of(&newest_fixture())
    }

    /// A fixture's files and its runs.
    pub(crate) fn restored(fixture: &Path) -> Self {
        let payday = Self { has_moved: true, ..Self::with_files_of(fixture) };
        fs::create_dir(payday.sandbox.path(".superstep")).unwrap();
        fs::rename(payday.sandbox.path("runs.db"), payday.sandbox.path(DATABASE)).unwrap();
        payday
    }

    fn with_files_of(fixture: &Path) -> Self {
        let (sandbox, bank) = (Sandbox::new(), Bank::open());
        for file in fs::read_dir(fixture).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), sandbox.path("").join(file.file_name())).unwrap();
        }
        for file in ["superstep.json", "payday.test.json"].map(|it| sandbox.path(it)) {
            if file.exists() {
                replace_in(&file, NO_ADDRESS, &bank.address.to_string());
            }
        }
        Self { sandbox, bank, has_moved: false }
    }

    pub(crate) fn command(&self, arguments: &[String]) -> Command {
        let mut command = self.sandbox.command(&["--json"]);
        command.args(arguments);
        command
    }

    pub(crate) fn obey(&self, arguments: &[String]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    pub(crate) fn tell(&self, line: &str) -> Ran {
        self.obey(&words(line))
    }

    /// Answers all that a run asks. Of a payment in doubt, the person asks the bank.
    pub(crate) fn answers(&self, waiting: &Ran) -> Vec<String> {
        assert_eq!(waiting.code, Some(3), "{waiting:#?}");
        let (ending, payments) = (waiting.last(), self.bank.payments());
        let mut command = vec!["resume".to_owned(), waiting.run_id()];
        for asked in ending["interrupts"].as_array().unwrap() {
            let info = &asked["info"];
            let made = payments.iter().find(|it| it.key == info["idempotency_key"]);
            let answer = match (asked["reason"].as_str().unwrap(), made) {
                ("question", _) => json!(BONUS),
                ("unknown_outcome", Some(it)) => {
                    json!({ "action": "supply", "result": receipt(&it.what) })
                }
                ("unknown_outcome", None) => json!({ "action": "send" }),
                ("conflict", _)
                    if self.has_moved && info["done"]["body"] == info["request"]["body"] =>
                {
                    json!({ "action": "reuse" })
                }
                _ => panic!("it should not ask this: {asked:#}"),
            };
            command.push(format!("--answer={}={answer}", asked["id"].as_str().unwrap()));
        }
        command
    }

    /// Answers until the run has completed, and gives its output.
    pub(crate) fn see_through(&self, mut ran: Ran) -> Value {
        while ran.code == Some(3) {
            ran = self.obey(&self.answers(&ran));
        }
        ran.output()
    }

    /// Each payment was made, none else, and only an idempotent one again, under its own key.
    /// Gives the number of those repeats.
    #[track_caller]
    pub(crate) fn assert_paid(&self, mut expected: Vec<String>) -> usize {
        let mut payments = self.bank.payments();
        let requests = payments.len();
        payments.sort_by_key(|it| it.what.clone());
        payments.dedup_by(|one, other| one.is_idempotent && one.key == other.key);
        expected.sort();
        assert_eq!(Vec::from_iter(payments.iter().map(|it| it.what.clone())), expected);
        requests - payments.len()
    }
}
