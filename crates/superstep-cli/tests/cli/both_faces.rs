//! A run started in the window resumes on the command line, and the other way round.

use std::time::Duration;

use serde_json::json;
use superstep_studio::{
    Access, Answer, Home, JsonText, Pace, RunHead, RunStatus, RunUpdate, Studio, Version,
};
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};

use crate::sandbox::{Sandbox, WITH_COUPON, chain, discount};

fn window(sandbox: &Sandbox) -> Studio {
    let studio = Studio::new(Home::at(sandbox.outside().join("data")), Some(sandbox.path("")));
    studio.launch().unwrap();
    studio
}

async fn watch(studio: &Studio, run: &str) -> UnboundedReceiver<RunUpdate> {
    let (sender, updates) = unbounded_channel();
    studio.watch_run(run, move |update| drop(sender.send(update))).await.unwrap();
    updates
}

async fn reaches(updates: &mut UnboundedReceiver<RunUpdate>, status: RunStatus) -> RunHead {
    loop {
        let update = tokio::time::timeout(Duration::from_secs(120), updates.recv()).await;
        let head = update.unwrap().unwrap().head;
        if head.summary.status == status {
            return head;
        }
    }
}

#[tokio::test]
async fn the_window_sees_the_command_line_finish_its_run() {
    let sandbox = Sandbox::with(discount());
    let studio = window(&sandbox);
    let input = JsonText(WITH_COUPON.into());
    let run = studio.start_run("g.graph.json", &input, Vec::new(), Pace::Run).await.unwrap();
    let mut updates = watch(&studio, &run).await;
    let asked = reaches(&mut updates, RunStatus::Waiting).await.interrupts.remove(0);

    let resumed = sandbox.json(&["resume", &run, "--answer", &format!("{}=25", asked.id)]);
    let seen = reaches(&mut updates, RunStatus::Completed).await.output.unwrap();
    assert_eq!(resumed.output().as_f64(), Some(60.0));
    assert_eq!(seen.json.unwrap().parse().unwrap(), resumed.output());
}

#[tokio::test]
async fn the_window_answers_a_run_of_the_command_line() {
    let sandbox = Sandbox::with(discount());
    let waiting = sandbox.json(&["run", "g.graph.json", "--input", WITH_COUPON, "--run-id", "r"]);
    let studio = window(&sandbox);
    let id = waiting.interrupt()["id"].as_str().unwrap().to_owned();
    let answers = [Answer { id, value: JsonText("50".into()) }];
    studio.resume_run("r", &answers, None, Pace::Run, Version::Pinned).await.unwrap();
    reaches(&mut watch(&studio, "r").await, RunStatus::Completed).await;
    assert_eq!(sandbox.json(&["show", "r"]).output().as_f64(), Some(40.0));
}

#[tokio::test]
async fn the_window_notices_that_the_process_of_a_run_has_died() {
    use std::io::{BufRead, BufReader};

    let nodes = json!({ "wait": { "kind": "delay", "ms": 600_000 } });
    let sandbox = Sandbox::with(json!({ "nodes": nodes, "edges": chain(&["wait"]) }));
    let mut child = sandbox.spawn(&["run", "g.graph.json", "--run-id", "r"]);
    BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let studio = window(&sandbox);
    let mut updates = watch(&studio, "r").await;
    let running = reaches(&mut updates, RunStatus::Running).await;
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(!running.controllable && !running.resumable);
    assert!(reaches(&mut updates, RunStatus::Crashed).await.resumable);
}

#[tokio::test]
async fn the_window_asks_before_it_resumes_a_run_on_another_folder_s_connections() {
    let (here, elsewhere) = (Sandbox::new(), Sandbox::with(discount()));
    elsewhere.write("superstep.json", &json!({}));
    let database = here.path(".superstep/runs.db").display().to_string();
    elsewhere
        .json(&["run", "g.graph.json", "--input", WITH_COUPON, "--run-id", "r", "--db", &database])
        .interrupt();

    let studio = window(&here);
    let refusal = studio.resume_run("r", &[], None, Pace::Run, Version::Pinned).await.unwrap_err();
    let shown = *refusal.consent.unwrap();
    assert!(
        matches!(&shown.new[..], [Access::Folder { path }] if path.ends_with("my café") && *path != shown.folder)
    );
    studio.agree(shown).unwrap();
    studio.resume_run("r", &[], None, Pace::Run, Version::Pinned).await.unwrap();
}
