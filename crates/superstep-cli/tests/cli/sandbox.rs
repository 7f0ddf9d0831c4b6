//! A throwaway workspace in which the real binary runs.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Output, Stdio};

use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) struct Sandbox(TempDir);

/// What a finished command left behind.
#[derive(Debug)]
pub(crate) struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    pub(crate) fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("")).unwrap();
        sandbox
    }

    /// A copy of the example workspace.
    pub(crate) fn examples() -> Self {
        let sandbox = Self::new();
        let examples = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../graphs");
        for entry in fs::read_dir(examples).unwrap().map(Result::unwrap) {
            if entry.path().is_file() {
                fs::copy(entry.path(), sandbox.path("").join(entry.file_name())).unwrap();
            }
        }
        sandbox
    }

    /// A workspace holding one graph, `g.graph.json`.
    pub(crate) fn with(graph: Value) -> Self {
        let sandbox = Self::new();
        sandbox.write_graph("g", graph);
        sandbox
    }

    pub(crate) fn path(&self, file: &str) -> PathBuf {
        self.0.path().join("my café").join(file)
    }

    pub(crate) fn outside(&self) -> &Path {
        self.0.path()
    }

    pub(crate) fn write(&self, file: &str, value: &Value) {
        fs::write(self.path(file), serde_json::to_string_pretty(value).unwrap()).unwrap();
    }

    pub(crate) fn write_graph(&self, name: &str, mut graph: Value) {
        graph["version"] = json!(1);
        graph["name"] = json!(name);
        self.write(&format!("{name}.graph.json"), &graph);
    }

    pub(crate) fn read(&self, file: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(file)).unwrap()).unwrap()
    }

    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_superstep"));
        command.args(arguments).current_dir(self.path(""));
        command.env("SUPERSTEP_DATA_DIR", self.0.path().join("data")).env("NO_PROXY", "127.0.0.1");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    /// Runs a command as a person would.
    pub(crate) fn human(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Runs a command with `--json`.
    pub(crate) fn json(&self, arguments: &[&str]) -> Ran {
        finish(self.spawn(arguments))
    }

    pub(crate) fn spawn(&self, arguments: &[&str]) -> Child {
        self.command(arguments).arg("--json").spawn().unwrap()
    }

    /// Answers the one interrupt that a run ended with.
    pub(crate) fn answer(&self, waiting: &Ran, answer: Value) -> Ran {
        finish(self.spawn_answer(waiting, answer))
    }

    pub(crate) fn spawn_answer(&self, waiting: &Ran, answer: Value) -> Child {
        let target = format!("{}={answer}", waiting.interrupt()["id"].as_str().unwrap());
        self.spawn(&["resume", &waiting.run_id(), "--answer", &target])
    }

    /// All that can be read back about the workspace's runs.
    pub(crate) fn stored(&self) -> Vec<String> {
        let read = |run: Value| {
            let id = run["run_id"].as_str().unwrap();
            self.json(&["show", id]).stdout + &self.json(&["trace", id]).stdout
        };
        self.json(&["runs"]).lines().into_iter().map(read).collect()
    }
}

pub(crate) fn finish(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
        Self { code: output.status.code(), stdout, stderr }
    }
}

impl Ran {
    pub(crate) fn lines(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    pub(crate) fn last(&self) -> Value {
        self.lines().pop().unwrap_or_else(|| panic!("nothing was printed: {self:#?}"))
    }

    pub(crate) fn run_id(&self) -> String {
        self.last()["run_id"].as_str().unwrap().to_owned()
    }

    #[track_caller]
    pub(crate) fn output(&self) -> Value {
        self.ending(0, "completed")["output"].take()
    }

    #[track_caller]
    pub(crate) fn error(&self) -> Value {
        self.ending(1, "failed")["error"].take()
    }

    #[track_caller]
    pub(crate) fn interrupt(&self) -> Value {
        let mut interrupts = self.ending(3, "interrupted")["interrupts"].take();
        assert_eq!(interrupts.as_array().unwrap().len(), 1, "{self:#?}");
        interrupts[0].take()
    }

    #[track_caller]
    pub(crate) fn assert_refused(&self, mentions: &[&str]) {
        assert_eq!(self.code, Some(2), "{self:#?}");
        for mention in mentions {
            assert!(self.stderr.contains(mention), "`{mention}` is missing from {self:#?}");
        }
    }

    #[track_caller]
    fn ending(&self, code: i32, status: &str) -> Value {
        assert_eq!(self.code, Some(code), "{self:#?}");
        let last = self.last();
        assert_eq!(last["status"], status);
        last
    }
}

/// The edges of a graph that runs its nodes in order.
pub(crate) fn chain(nodes: &[&str]) -> Value {
    let stops = [&["start"], nodes, &["end"]].concat();
    stops.windows(2).map(|pair| json!({ "from": pair[0], "to": pair[1] })).collect()
}

/// Asks for a percentage when an order has a coupon.
pub(crate) fn discount() -> Value {
    json!({
        "mode": "pregel",
        "types": {
            "Order": {
                "type": "object",
                "properties": { "total": { "type": "number" }, "coupon": { "type": "string" } },
                "required": ["total"]
            },
            "Totals": {
                "type": "object",
                "properties": { "total": { "type": "number" } },
                "required": ["total"]
            }
        },
        "input": "Order",
        "output": "number",
        "state": { "type": "Totals", "initial": { "total": 0 } },
        "nodes": {
            "note": { "kind": "passthrough", "set": { "total": "input.total" } },
            "percent": { "kind": "ask", "question": "Percent off {{ input.total }}?", "output": "integer" },
            "reduced": { "kind": "transform", "expr": "state.total * (100 - input) / 100" },
            "full": { "kind": "transform", "expr": "input.total" }
        },
        "edges": [
            { "from": "start", "to": "note" },
            { "from": "percent", "to": "reduced" },
            { "from": "reduced", "to": "end" },
            { "from": "full", "to": "end" }
        ],
        "branches": [{
            "from": "note",
            "cases": [{ "when": "output.coupon is defined", "to": "percent" }],
            "else": "full"
        }]
    })
}

pub(crate) const WITH_COUPON: &str = r#"{"total": 80, "coupon": "SPRING"}"#;
