//! Several processes after one run, or in one database.

use std::process::Child;
use std::thread::{scope, sleep};
use std::time::Duration;

use serde_json::json;
use superstep_studio::{Answer, Home, JsonText, Pace, Studio, Version};

use crate::autopsy::assert_sound;
use crate::bank::receipt;
use crate::payday::{DATABASE, Day, Payday, words};
use crate::sandbox::{Ran, chain, finish};
use crate::{Tally, sized, wait_until};

const PROCESSES: usize = 16;

/// Adds a graph that asks what to pay, and pays it.
fn with_tip() -> Payday {
    let payday = Payday::new();
    let nodes = json!({
        "ask": { "kind": "ask", "question": "What?", "output": "string", "output_key": "what" },
        "pay": { "kind": "subgraph", "graph": "pay.graph.json" }
    });
    payday.sandbox.write_graph("tip", json!({ "nodes": nodes, "edges": chain(&["ask", "pay"]) }));
    payday
}

fn question_of(payday: &Payday, run: &str) -> String {
    let waiting = payday.tell(&format!("run tip.graph.json --run-id {run}"));
    waiting.interrupt()["id"].as_str().unwrap().to_owned()
}

fn answer(payday: &Payday, run: &str, question: &str, what: &str) -> Child {
    payday.command(&words(&format!("resume {run} --answer {question}=\"{what}\""))).spawn().unwrap()
}

#[track_caller]
fn assert_told(message: &str) {
    let is_told = message.contains("already running") || message.contains("already completed");
    assert!(is_told, "{message}");
}

/// The one process that was not refused, and what the others were told.
fn winner(children: Vec<Child>) -> (Ran, Vec<Ran>) {
    let ended = children.into_iter().map(finish);
    let (losers, mut winners): (Vec<_>, Vec<_>) = ended.partition(|ran| ran.code == Some(2));
    assert_eq!(winners.len(), 1, "{winners:#?}");
    (winners.remove(0), losers)
}

#[test]
fn of_the_window_and_the_command_line_one_resumes_and_the_other_is_told() {
    let (payday, runtime) = (with_tip(), tokio::runtime::Runtime::new().unwrap());
    let _entered = runtime.enter();
    let home = Home::at(payday.sandbox.outside().join("data"));
    let window = Studio::new(home, Some(payday.sandbox.path("")));
    window.launch().unwrap();
    let in_window = |run: &str, question: &str, what: &str| {
        let answers = [Answer { id: question.into(), value: JsonText(json!(what).to_string()) }];
        runtime.block_on(window.resume_run(run, &answers, None, Pace::Run, Version::Pinned))
    };
    let refusal = in_window("first", &question_of(&payday, "first"), "nothing").unwrap_err();
    window.agree(*refusal.consent.unwrap()).unwrap();

    // Whoever wins starts later next time, which draws the two together.
    let (mut tally, mut head_start, mut winners) =
        (Tally::default(), Duration::from_millis(20), Vec::new());
    for round in 0..sized(6, 100) {
        let run = format!("r{round}");
        let (question, tips) =
            (question_of(&payday, &run), ["window", "terminal"].map(|by| format!("{by}-{run}")));
        let terminal = answer(&payday, &run, &question, &tips[1]);
        sleep(head_start);
        let (accepted, terminal) = (in_window(&run, &question, &tips[0]), finish(terminal));
        assert_eq!(terminal.code, Some(if accepted.is_ok() { 2 } else { 0 }), "{terminal:#?}");
        assert_told(&accepted.clone().map_or_else(|told| told.message, |()| terminal.stderr));
        head_start = head_start.mul_f64(if accepted.is_ok() { 1.3 } else { 1.0 / 1.3 });
        tally.add(if accepted.is_ok() { "the window won" } else { "the command line won" }, 1);

        let (tip, show) =
            (&tips[usize::from(accepted.is_err())], || payday.tell(&format!("show {run}")));
        wait_until(|| show().last()["status"] == "completed");
        assert_eq!(show().output(), receipt(tip));
        winners.push(tip.clone());
    }
    payday.assert_paid(winners);
    tally.print("Races between the window and the command line");
}

#[test]
fn of_sixteen_answers_at_once_one_is_taken() {
    let payday = with_tip();
    let question = question_of(&payday, "r");
    let (won, losers) =
        winner((0..PROCESSES).map(|n| answer(&payday, "r", &question, &n.to_string())).collect());
    losers.iter().for_each(|ran| assert_told(&ran.stderr));
    let [paid] = &payday.bank.paid()[..] else { panic!("{:?}", payday.bank.paid()) };
    assert_eq!(won.output(), receipt(paid));
}

#[test]
fn of_sixteen_starts_under_one_id_one_runs() {
    let payday = Payday::new();
    let start = words(r#"run pay.graph.json --run-id r --input {"what":"rent"}"#);
    let (won, losers) =
        winner((0..PROCESSES).map(|_| payday.command(&start).spawn().unwrap()).collect());
    losers.iter().for_each(|ran| ran.assert_refused(&["already exists"]));
    assert_eq!(won.output(), receipt("rent"));
    payday.assert_paid(words("rent"));
}

#[test]
fn sixteen_processes_share_a_new_database_while_others_list_and_delete() {
    for _ in 0..sized(1, 5) {
        let (payday, names) =
            (&Payday::new(), Vec::from_iter((0..PROCESSES).map(|n| format!("day{n}"))));
        let days = Vec::from_iter(names.iter().map(|name| Day { name, rounds: 1 }));
        scope(|threads| {
            let runs = Vec::from_iter(days.iter().map(|day| {
                threads.spawn(|| {
                    assert_eq!(payday.see_through(payday.obey(&day.start())), day.output())
                })
            }));
            while runs.iter().any(|run| !run.is_finished()) {
                for chore in
                    [r#"run echo.graph.json --input "hi" --run-id echo"#, "inbox", "delete echo"]
                {
                    let ran = payday.tell(chore);
                    assert_eq!((ran.code, &*ran.stderr), (Some(0), ""), "{chore}");
                }
            }
        });
        assert_eq!(payday.assert_paid(days.iter().flat_map(|day| day.payments()).collect()), 0);
        assert_eq!(payday.tell("runs --status completed").lines().len(), PROCESSES);
        assert_sound(&payday.sandbox.path(DATABASE));
    }
}
