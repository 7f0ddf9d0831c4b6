//! Steers runs as the window's buttons do, and waits for where they stop.

use serde_json::{Value, json};
use superstep_studio::{
    Answer, Breakpoint, Difference, Moment, Pace, Place, RunHead, RunStatus, Version,
};

use crate::window::{GRAPH, Watched, Window, text};

/// A run that is not running.
pub(crate) struct Stopped {
    pub head: RunHead,
    pub run: Watched,
}

/// The edges of a graph that runs its nodes in order.
pub(crate) fn chain(nodes: &[&str]) -> Value {
    let stops = [&["start"], nodes, &["end"]].concat();
    stops.windows(2).map(|pair| json!({ "from": pair[0], "to": pair[1] })).collect()
}

/// Adds 1 to `state.n` and logs it, until that reaches the input.
pub(crate) fn counter() -> Value {
    let state = json!({ "type": "object", "required": ["n", "log"], "properties": {
        "n": { "type": "integer" }, "log": { "type": "array", "items": { "type": "integer" } } } });
    json!({
        "max_steps": 100_000,
        "types": { "Count": state },
        "state": { "type": "Count", "initial": { "n": 0, "log": [] } },
        "nodes": { "add": { "kind": "transform", "expr": "state.n + 1", "output": "integer",
                            "set": { "n": "output" }, "append": { "log": "output" } } },
        "edges": [{ "from": "start", "to": "add" }],
        "branches": [{ "from": "add", "cases": [{ "when": "state.n < start", "to": "add" }], "else": "end" }]
    })
}

pub(crate) fn inside(graph: &str, items: &[u32]) -> Place {
    Place { graph: graph.into(), items: items.to_vec() }
}

/// Differences as `path: before -> after`.
pub(crate) fn lines(differences: &[Difference]) -> Vec<String> {
    let line = |it: &Difference| {
        let [before, after] = [&it.before, &it.after].map(|it| it.as_ref().map_or("-", |it| &it.0));
        format!("{}: {before} -> {after}", it.path.join("."))
    };
    differences.iter().map(line).collect()
}

impl Window {
    pub(crate) fn put_graph(&self, name: &str, mut graph: Value) {
        (graph["version"], graph["name"]) = (json!(1), json!(name));
        std::fs::write(self.path(&format!("{name}.graph.json")), graph.to_string()).unwrap();
    }

    /// A first launch with one more graph, `g`.
    pub(crate) fn showing(graph: Value) -> Self {
        let window = Self::first_launch();
        window.put_graph("g", graph);
        window
    }

    pub(crate) async fn run(&self, input: Value, breakpoints: Value) -> Stopped {
        self.run_file(GRAPH, input, breakpoints).await
    }

    pub(crate) async fn run_file(&self, file: &str, input: Value, breakpoints: Value) -> Stopped {
        let breakpoints: Vec<Breakpoint> = serde_json::from_value(breakpoints).unwrap();
        let id = self.studio.start_run(file, &text(&input), breakpoints, Pace::Run).await;
        self.stopped(&id.unwrap()).await
    }

    pub(crate) async fn stopped(&self, id: &str) -> Stopped {
        let mut run = self.watch(id).await;
        loop {
            let head = run.next().await;
            if head.summary.status != RunStatus::Running && !head.loading {
                return Stopped { head, run };
            }
        }
    }

    pub(crate) async fn go_on(&self, from: &Stopped, pace: Pace) -> Stopped {
        self.studio.resume_run(from.id(), &[], None, pace, Version::Pinned).await.unwrap();
        self.stopped(from.id()).await
    }

    /// Answers the first thing that a run waits for.
    pub(crate) async fn reply(&self, from: &Stopped, answer: Value) -> Stopped {
        let answers = [Answer { id: from.head.interrupts[0].id.clone(), value: text(&answer) }];
        self.studio
            .resume_run(from.id(), &answers, None, Pace::Run, Version::Pinned)
            .await
            .unwrap();
        self.stopped(from.id()).await
    }

    pub(crate) async fn moment(&self, of: &Stopped, step: Option<u32>, place: &Place) -> Moment {
        self.studio.run_moment(of.id(), step, place).await.unwrap().unwrap()
    }

    pub(crate) async fn state_in(&self, of: &Stopped, place: &Place) -> Value {
        self.moment(of, None, place).await.state.parse().unwrap()
    }
}

impl Stopped {
    pub(crate) fn id(&self) -> &str {
        &self.run.id
    }

    #[track_caller]
    pub(crate) fn output(&self) -> Value {
        let output = self.head.output.as_ref().unwrap_or_else(|| panic!("{:#?}", self.head));
        output.json.as_ref().unwrap().parse().unwrap()
    }

    /// The id of the step with this number in the graph at a place.
    pub(crate) fn step(&self, place: &Place, number: u32) -> u32 {
        self.run.steps.values().find(|it| it.place() == *place && it.number == number).unwrap().id
    }

    /// The id of the step in which a node last ran.
    pub(crate) fn step_of(&self, node: &str) -> u32 {
        self.run.node(node).unwrap().step.unwrap()
    }
}
