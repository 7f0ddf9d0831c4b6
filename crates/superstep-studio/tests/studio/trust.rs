use std::fs;
use std::net::TcpListener;

use serde_json::{Value, json};
use superstep_studio::{
    Access, ConnectionDraft, Consent, Failure, Pace, RunStatus, Section, Version,
};

use crate::window::{GRAPH, REFUND, Window, text};

impl Window {
    fn write_settings(&self, settings: Value) {
        fs::write(self.path("superstep.json"), settings.to_string()).unwrap();
    }

    async fn try_run(&self) -> Result<String, Failure> {
        self.studio.start_run(GRAPH, &text(&json!(1)), Vec::new(), Pace::StepOver).await
    }
}

#[track_caller]
fn asked<T: std::fmt::Debug>(reply: Result<T, Failure>) -> Consent {
    *reply.unwrap_err().consent.expect("it was refused for another reason")
}

/// A server that never answers, and its origin.
fn listener() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (listener, origin)
}

fn model(origin: &str, variable: &str) -> Value {
    json!({ "provider": "openai", "model": "m", "base_url": origin, "api_key": { "env": variable } })
}

#[tokio::test]
async fn an_agreement_covers_what_was_shown_and_no_more() {
    let (window, (_server, origin)) = (Window::first_launch(), listener());
    let secret = |variable: &str| Access::Secret {
        secret: format!("env {variable}"),
        destination: origin.clone(),
    };
    window.write_one_node_graph(json!({ "kind": "passthrough" }));
    window.write_settings(json!({ "models": { "m": model(&origin, "FIRST") } }));
    let shown = asked(window.try_run().await);
    assert_eq!(shown.new, [secret("FIRST"), Access::Host { host: origin.clone() }]);
    assert!(!window.path(".superstep").exists(), "a refusal stores nothing");

    // The file changes while the question is on the screen.
    window.write_settings(json!({ "models": { "m": model(&origin, "SECOND") } }));
    window.studio.agree(shown).unwrap();
    let shown = asked(window.try_run().await);
    assert_eq!((&shown.new[..], shown.known.len()), (&[secret("SECOND")][..], 1));
    window.studio.agree(shown.clone()).unwrap();
    assert!(!window.path(".superstep").exists(), "an agreement is not kept in the workspace");

    let window = window.restart();
    window.try_run().await.unwrap();
    window.studio.withdraw_agreement().unwrap();
    assert_eq!(asked(window.try_run().await).known, []);
    let other = tempfile::tempdir().unwrap();
    window.studio.open_workspace(other.path()).unwrap();
    assert!(window.studio.agree(shown).is_err());
}

#[tokio::test]
async fn looking_testing_and_listing_reach_nothing_without_agreement() {
    let (window, (server, origin)) = (Window::first_launch(), listener());
    let command = json!({ "command": "touch", "args": ["started"] });
    window.write_settings(
        json!({ "models": { "m": model(&origin, "KEY") }, "mcp": { "s": command } }),
    );
    window.write_one_node_graph(
        json!({ "kind": "agent", "model": "m", "prompt": "Hi", "tools": [{ "mcp": "s" }] }),
    );
    window.studio.open_workspace(&window.path("")).unwrap();
    assert_eq!(window.studio.open_graph(GRAPH).unwrap().problems, []);

    let draft = |section, settings| ConnectionDraft {
        section,
        name: "new".into(),
        settings: text(&settings),
    };
    let started = [Access::Command {
        command: "touch started".into(),
        folder: window.workspace.folder.clone(),
    }];
    assert_eq!(asked(window.studio.list_tools("s").await).new, started);
    assert_eq!(
        asked(window.studio.test_connection(&draft(Section::Mcp, command)).await).new,
        started
    );
    asked(window.studio.list_models(&draft(Section::Models, model(&origin, "KEY"))).await);
    asked(window.try_run().await);
    assert!(server.accept().is_err() && !window.path("started").exists());
}

#[tokio::test]
async fn a_resume_is_judged_by_the_graph_that_the_run_pinned() {
    let (window, (_server, origin)) = (Window::first_launch(), listener());
    window.write_one_node_graph(json!({ "kind": "http", "url": format!("{origin}/a") }));
    window.studio.agree(asked(window.try_run().await)).unwrap();
    let mut run = window.watch(&window.try_run().await.unwrap()).await;
    run.reaches(RunStatus::Paused).await;

    window.studio.withdraw_agreement().unwrap();
    window.write_one_node_graph(json!({ "kind": "passthrough" }));
    window.try_run().await.unwrap();
    let refusal = window.studio.resume_run(&run.id, &[], None, Pace::Run, Version::Pinned).await;
    assert_eq!(asked(refusal).new, [Access::Host { host: origin }]);
}

#[cfg(unix)]
#[tokio::test]
async fn a_database_outside_is_noticed_however_its_path_is_spelled() {
    let (window, elsewhere) = (Window::first_launch(), tempfile::tempdir().unwrap());
    let outside = elsewhere.path().canonicalize().unwrap();
    fs::create_dir(outside.join("inner")).unwrap();
    std::os::unix::fs::symlink(outside.join("inner"), window.path("link")).unwrap();
    let file = outside.join("a.db").display().to_string();
    for path in [&file, "link/../a.db", "missing/../link/../a.db"] {
        window
            .write_settings(json!({ "databases": { "d": { "path": path, "seed": "shop.sql" } } }));
        assert_eq!(
            asked(window.studio.reset_database("d").await).new,
            [Access::File { path: file.clone() }]
        );
    }
    assert!(!outside.join("a.db").exists());
}

#[tokio::test]
async fn a_graph_of_an_inner_workspace_runs_only_there() {
    let window = Window::first_launch();
    fs::create_dir(window.path("inner")).unwrap();
    window.write_one_node_graph(json!({ "kind": "passthrough" }));
    fs::rename(window.path(GRAPH), window.path("inner/g.graph.json")).unwrap();
    fs::write(window.path("inner/superstep.json"), "{}").unwrap();
    let outer = window.studio.open_workspace(&window.path("")).unwrap();
    let elsewhere = outer.graphs.iter().filter(|it| it.elsewhere).map(|it| it.file.as_str());
    assert_eq!(Vec::from_iter(elsewhere), ["inner/g.graph.json"]);
    assert_eq!(outer.first_graph.as_deref(), Some(REFUND));
    let refusal =
        window.studio.start_run("inner/g.graph.json", &text(&json!(1)), vec![], Pace::Run).await;
    assert!(refusal.unwrap_err().message.contains("open that"));

    window.studio.open_workspace(&window.path("inner/g.graph.json")).unwrap();
    window.try_run().await.unwrap();
    assert!(
        window.path("inner/.superstep/runs.db").exists() && !window.path(".superstep").exists()
    );
}

#[tokio::test]
async fn a_new_connection_never_replaces_another() {
    let window = Window::first_launch();
    let settings = text(&json!({ "path": "other.db" }));
    let draft = ConnectionDraft { section: Section::Databases, name: "shop".into(), settings };
    assert!(window.studio.save_connection(&draft, true).unwrap_err().message.contains("exists"));
    window.studio.save_connection(&draft, false).unwrap();
    let saved = window.studio.launch().unwrap().connections;
    assert!(saved.iter().any(|it| it.name == "shop" && it.detail.contains("other.db")));
}

#[tokio::test]
async fn no_example_asks() {
    let window = Window::first_launch();
    for graph in &window.workspace.graphs {
        let outline = window.studio.open_graph(&graph.file).unwrap().outline.unwrap();
        if let Some(sample) = outline.samples.first() {
            window
                .studio
                .start_run(&graph.file, &sample.input, vec![], Pace::StepOver)
                .await
                .unwrap();
        }
    }
    assert!(window.runs().await.len() > 3);
}
