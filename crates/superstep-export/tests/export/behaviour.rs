//! Builds exports outside the checkout and compares their runs with the loader's.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::{env, fs};

use serde_json::json;
use superstep::{Connections, Json, MemoryStore, Report, Resume};
use superstep_file::Bundle;
use tempfile::TempDir;

use crate::server::Server;
use crate::{EVERY_KIND, REFUND, open};

/// An exported crate, and the graph that it came from.
struct Exported {
    folder: TempDir,
    bundle: Bundle,
}

impl Exported {
    fn new(graph: &str) -> Self {
        let ((bundle, connections), folder) = (open(graph), tempfile::tempdir().unwrap());
        superstep_export::export(&bundle, &connections, folder.path()).unwrap();
        Self { folder, bundle }
    }

    /// Runs Cargo in the crate, with this workspace's target folder so that dependencies are built once.
    fn cargo(&self, arguments: &[&str]) -> String {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let mut cargo = Command::new(env!("CARGO"));
        let output = cargo
            .args(arguments)
            .current_dir(&self.folder)
            .env("CARGO_TARGET_DIR", target)
            .output()
            .unwrap();
        let (stdout, stderr) =
            (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
        assert!(output.status.success(), "cargo {arguments:?}:\n{stderr}\n{stdout}");
        stdout.into_owned()
    }

    fn build(&self) -> PathBuf {
        self.cargo(&["fmt", "--check"]);
        let output =
            self.cargo(&["build", "--offline", "--message-format", "json-diagnostic-short"]);
        let messages: Vec<Json> =
            output.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let own = |message: &&Json| {
            !message["package_id"].as_str().is_some_and(|id| id.contains("/runtime/"))
        };
        let warnings: Vec<_> = messages
            .iter()
            .filter(own)
            .filter_map(|message| message["message"]["rendered"].as_str())
            .collect();
        assert_eq!(warnings, [""; 0]);
        messages.iter().find_map(|message| message["executable"].as_str()).unwrap().into()
    }

    /// The same connections in a new folder, so that each side has databases of its own.
    fn fresh_settings(&self, server: &str) -> (TempDir, PathBuf) {
        let (folder, text) = (
            tempfile::tempdir().unwrap(),
            fs::read_to_string(self.folder.path().join("superstep.json")).unwrap(),
        );
        let seeds = format!("{}/seeds/", self.folder.path().display()).replace('\\', "/");
        let file = folder.path().join("superstep.json");
        fs::write(&file, text.replace("seeds/", &seeds).replace("http://127.0.0.1:1", server))
            .unwrap();
        if let Ok(notes) = fs::read(self.folder.path().join("notes.md")) {
            fs::write(folder.path().join("notes.md"), notes).unwrap();
        }
        (folder, file)
    }

    /// Runs both to the end and compares every outcome. `answers` holds the answer for each node that asks.
    async fn compare(&self, binary: &Path, input: Json, answers: Json) -> Json {
        let server = Server::failing(0).url;
        let ((_loaded_folder, loaded), (folder, settings)) =
            (self.fresh_settings(&server), self.fresh_settings(&server));
        let (flow, store) = (
            self.bundle.load(&Connections::load(loaded).unwrap()).unwrap(),
            Arc::new(MemoryStore::new()),
        );
        let call = || flow.call().streaming(true).record(store.clone(), "run");

        let mut result = call().invoke(self.bundle.check_input(input.clone()).unwrap()).await;
        let mut arguments = vec!["--run-id=run".to_owned(), format!("--input={input}")];
        loop {
            let report = Report::new("run", result).unwrap();
            let mut command = Command::new(binary);
            command
                .args(&arguments)
                .arg("--json")
                .arg("--settings")
                .arg(&settings)
                .arg("--db")
                .arg(folder.path().join("runs.db"));
            let output = command.output().unwrap();
            assert_eq!(
                output.status.code(),
                Some(report.exit_code().into()),
                "{output:?}\n{report:?}"
            );
            let (mut expected, mut found): (Json, Json) =
                (json!(report), serde_json::from_slice(&output.stdout).unwrap());

            let mut resume = Resume::new();
            arguments = vec!["--resume=run".to_owned()];
            for (ours, theirs) in interrupts(&mut expected).zip(interrupts(&mut found)) {
                // Ids are random, and all that may differ.
                let [our_id, their_id] = [ours["id"].take(), theirs["id"].take()]
                    .map(|id| id.as_str().unwrap().to_owned());
                if let Some(answer) = answers.get(ours["node"].as_str().unwrap()) {
                    resume = resume.answer(our_id, answer);
                    arguments.push(format!("--answer={their_id}={answer}"));
                }
            }
            assert_eq!(found.to_string(), expected.to_string());
            if found["status"] != "interrupted" {
                return found;
            }
            assert!(
                arguments.len() > 1 || found["interrupts"][0]["reason"] != "question",
                "no answer for {found}"
            );
            result = call().resume(resume).await;
        }
    }
}

fn interrupts(report: &mut Json) -> impl Iterator<Item = &mut Json> {
    report.get_mut("interrupts").and_then(Json::as_array_mut).into_iter().flatten()
}

/// One test, so that both crates exist before either is built and the runtime compiles once.
#[tokio::test]
async fn exported_crates_build_and_give_the_outcomes_of_their_graphs() {
    let (refund, every_kind) = (Exported::new(REFUND), Exported::new(EVERY_KIND));

    let binary = refund.build();
    let mut stages = Vec::new();
    for input in refund.bundle.graphs()[refund.bundle.root()].samples.values() {
        let outcome = refund
            .compare(&binary, input.clone(), json!({ "ask_reason": "It broke.", "approve": true }))
            .await;
        stages.push(outcome["output"]["stage"].clone());
    }
    assert_eq!(stages, ["adopted", "adopted", "adopted", "none", "none"]);
    let refused =
        Command::new(&binary).args(["--input", r#"{"order": "A-1001"}"#]).output().unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert!(String::from_utf8_lossy(&refused.stderr).contains("`order_id`"));

    let binary = every_kind.build();
    let full = json!({
        "type": "a/b \"c\"", "price": 2.5, "userId": 1, "user_id": 2, "self": null, "2nd try": null, "": 0.5, "tags": { "z": 1, "a": 2 },
        "state": "", "tree": { "next": { "kids": [{}] } }, "nest": [[], [[]]], "open": { "known": 1, "more": "x" },
    });
    let group = json!({ "shape": "group", "first": { "shape": "circle", "radius": 1 } });
    let answers = |answer: &Json| json!({ "schema": { "action": "approve" }, "Self": answer });
    for input in [full, json!({ "type": "cheap", "price": 1 })] {
        let outcome = every_kind.compare(&binary, input, answers(&group)).await;
        let output = &outcome["output"];
        assert_eq!(
            [&output["answer"], &output["state"]["count"]],
            [&group, &json!(42)],
            "{outcome}"
        );
        let all = &output["all"];
        assert_eq!(all["each"], json!([2, 4]));
        assert_eq!(all["recover"], "script");
        assert_eq!(all["embed"], json!([[3, 1], [2, 1]]));
        assert_eq!(all["mcp"], "shout: HI");
        assert_eq!(all["retrieve"][0]["metadata"]["source"], "notes.md");
        let results = all["tools"].as_array().unwrap().iter().map(|result| &result["content"]);
        assert_eq!(Vec::from_iter(results), [r#"[{"name":"two","visits":1}]"#, "shout: HO"]);
    }
    let overflowing = json!({ "type": "t", "price": f64::MAX });
    assert_eq!(
        every_kind.compare(&binary, overflowing, answers(&group)).await["error"]["node"],
        "my node"
    );
}
