//! The exported binaries, as a shell or a service manager uses them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

use reqwest::RequestBuilder;
use serde_json::json;
use superstep::Json;

use crate::batch::{BATCH, SERVED, cargo};

const TOKEN: &str = "test-token";

#[test]
fn it_streams_and_refuses_bad_input() {
    let run = |name: &str, input: &str| {
        let (folder, mut binary) = (BATCH.deploy(name, ""), BATCH.binary(name));
        binary.args(["--stream", "--json", "--input", input]).current_dir(&folder).output().unwrap()
    };
    let printed = String::from_utf8(run("reply", r#""Where is my mug?""#).stdout).unwrap();
    let mut lines: Vec<Json> =
        printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let outcome = lines.pop().unwrap();
    assert!(lines.len() > 3, "{printed}");
    assert_eq!(
        outcome["output"],
        String::from_iter(lines.iter().map(|it| it["chunk"].as_str().unwrap()))
    );

    let waiting = run("refund-risk", r#"{"order_id": "A-1002"}"#);
    assert_eq!(waiting.status.code(), Some(3), "{waiting:?}");
    let refused = run("refund-risk", r#"{"order": "A-1001"}"#);
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("`order_id`"));
}

#[test]
fn it_uses_no_file_of_the_folder_that_it_was_built_in() {
    let (folder, elsewhere) = (BATCH.deploy("reply", ""), tempfile::tempdir().unwrap());
    let mut binary = BATCH.binary("reply");
    binary.args(["--input", r#""Hello""#]).current_dir(&elsewhere);
    let lost = binary.output().unwrap();
    assert_eq!(lost.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&lost.stderr).contains("superstep.json"), "{lost:?}");

    let found = binary.arg("--settings").arg(folder.path().join("superstep.json")).output();
    assert!(found.unwrap().status.success());
    assert!(folder.path().join(".superstep/runs.db").exists());
    assert_eq!(fs::read_dir(&elsewhere).unwrap().count(), 0);
}

#[cfg(unix)]
#[tokio::test]
async fn ctrl_c_pauses_a_run_for_a_later_resume() {
    use superstep::{SqliteStore, Store};

    let folder = BATCH.deploy("reply", "");
    let file = folder.path().join("superstep.json");
    let quick = fs::read_to_string(&file).unwrap();
    let mut slow: Json = serde_json::from_str(&quick).unwrap();
    slow["models"]["default"]["delay_ms"] = json!(600_000);
    fs::write(&file, slow.to_string()).unwrap();

    let store = SqliteStore::open(folder.path().join(".superstep/runs.db")).unwrap();
    let mut binary = BATCH.binary("reply");
    binary.args(["--run-id=run", "--input", r#""Hello""#]).current_dir(&folder);
    let mut running = Process(binary.stdout(Stdio::null()).spawn().unwrap());
    while store.summary("run").await.is_err() {
        assert_eq!(running.0.try_wait().unwrap(), None);
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    Command::new("kill").args(["-INT", &running.0.id().to_string()]).status().unwrap();
    assert_eq!(running.0.wait().unwrap().code(), Some(3));

    fs::write(&file, quick).unwrap();
    let resumed = BATCH.binary("reply").arg("--resume=run").current_dir(&folder).output().unwrap();
    assert!(resumed.status.success(), "{resumed:?}");
}

#[tokio::test]
async fn the_server_makes_a_refund_across_a_restart() {
    let folder = BATCH.deploy(SERVED, "");
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let (first, url) = serve(folder.path());
    assert_eq!(http.get(format!("{url}/runs")).send().await.unwrap().status(), 401);
    let document = send(http.get(format!("{url}/openapi.json"))).await.to_string();
    for part in ["order_id", "refund_id", "rules and a person decide"] {
        assert!(document.contains(part), "{part} in {document}");
    }
    let start = |url: &str| {
        let input = json!({ "order_id": "A-1003", "reason": "The laptop never arrived." });
        let request = http.post(format!("{url}/graphs/{SERVED}/runs?wait=300"));
        send(request.header("Idempotency-Key", "ticket 7").json(&json!({ "input": input })))
    };
    let waiting = start(&url).await;
    assert_eq!(waiting["interrupts"][0]["node"], "approve", "{waiting}");

    drop(first);
    let (_second, url) = serve(folder.path());
    assert_eq!(start(&url).await["run_id"], waiting["run_id"]);
    let [run, interrupt] =
        [&waiting["run_id"], &waiting["interrupts"][0]["id"]].map(|id| id.as_str().unwrap());
    let resume = http.post(format!("{url}/runs/{run}/resume?wait=300"));
    let ended = send(resume.json(&json!({ "answers": { interrupt: true } }))).await;
    assert_eq!(ended["output"]["receipt"]["order_id"], "A-1003", "{ended}");
}

#[test]
fn the_server_is_built_only_on_request_and_never_with_temporal() {
    let crate_ = BATCH.member(SERVED);
    let tree = |flags: &[&str]| cargo(&crate_, &[&["tree", "--offline"], flags].concat());
    let (plain, serving) = (tree(&[]), tree(&["--all-features"]));
    assert!(!plain.contains("axum") && !plain.contains("superstep-serve"), "{plain}");
    assert!(serving.contains("axum") && !serving.contains("temporalio"), "{serving}");
}

/// Ends with the test, however that ends.
struct Process(Child);

impl Drop for Process {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

fn serve(folder: &Path) -> (Process, String) {
    let mut binary = BATCH.server();
    binary.arg("--port=0").env("SUPERSTEP_TOKEN", TOKEN).current_dir(folder).stdout(Stdio::piped());
    let (mut server, mut line) = (Process(binary.spawn().unwrap()), String::new());
    BufReader::new(server.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    (server, line.trim().strip_prefix("Listening on ").unwrap().to_owned())
}

async fn send(request: RequestBuilder) -> Json {
    request.bearer_auth(TOKEN).send().await.unwrap().json().await.unwrap()
}
