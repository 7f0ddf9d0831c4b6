//! No work is lost: undo, recovery, and changes that reach several files.

use std::collections::BTreeMap;
use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};
use superstep_studio::{Edit, GraphView, Keep, Rename, Section, Selected};

use crate::window::{REFUND, Window};

const RISK: &str = "risk.graph.json";

fn edits(json: Value) -> Vec<Edit> {
    serde_json::from_value(json).unwrap()
}

fn add_note() -> Vec<Edit> {
    edits(json!([{ "type": "add_note", "text": "Mine", "position": { "x": 0, "y": 0 } }]))
}

fn notes(view: &GraphView) -> usize {
    view.outline.as_ref().unwrap().notes.len()
}

impl Window {
    /// The text of each JSON file at the top of the workspace.
    fn files(&self) -> BTreeMap<String, String> {
        let names = fs::read_dir(self.path(""))
            .unwrap()
            .map(|it| it.unwrap().file_name().into_string().unwrap());
        let read = |name: String| (name.clone(), fs::read_to_string(self.path(&name)).unwrap());
        names.filter(|name| name.ends_with(".json")).map(read).collect()
    }
}

#[tokio::test]
async fn unsaved_edits_come_back_after_the_app_ends_without_warning() {
    let window = Window::first_launch();
    let before = window.files();
    let breaking = edits(
        json!([{ "type": "add_node", "kind": "subgraph", "name": null, "position": null, "config": null }]),
    );
    window.studio.edit_graph(REFUND, &breaking).unwrap();

    let window = window.restart();
    assert_eq!(window.files(), before);
    assert!(window.workspace.graphs.iter().any(|graph| graph.file == REFUND && graph.dirty));
    let view = window.studio.open_graph(REFUND).unwrap();
    assert!(view.recovered && view.can_undo && !view.conflict && !view.problems.is_empty());
    window.studio.save_graph(REFUND).unwrap();

    let reopened = window.restart().studio.open_graph(REFUND).unwrap();
    assert!(!reopened.recovered && !reopened.dirty);
    assert_eq!(reopened.outline, view.outline);
}

#[tokio::test]
async fn recovered_edits_do_not_overwrite_a_file_that_changed_meanwhile() {
    let window = Window::first_launch();
    window.studio.edit_graph(RISK, &add_note()).unwrap();
    let theirs = window.files()[RISK].replace("\"risk\"", "\"theirs\"");
    fs::write(window.path(RISK), &theirs).unwrap();

    let window = window.restart();
    let view = window.studio.open_graph(RISK).unwrap();
    assert!(view.conflict && notes(&view) == 1);
    window.studio.save_graph(RISK).unwrap_err();
    assert_eq!(window.files()[RISK], theirs);
}

#[tokio::test]
async fn merge_markers_are_shown_and_survive_undo_save_and_renames() {
    let window = Window::first_launch();
    window.studio.open_graph(REFUND).unwrap();
    let merging = window.files()[REFUND].replacen("  \"mode\"", "<<<<<<< HEAD\n  \"mode\"", 1);
    fs::write(window.path(REFUND), &merging).unwrap();

    let view = window.studio.open_graph(REFUND).unwrap();
    let shown = view.excerpt.iter().find(|it| Some(it.line) == view.problems[0].line).unwrap();
    assert_eq!((view.outline.is_none(), &*shown.text), (true, "<<<<<<< HEAD"));
    let renamed = window.studio.rename(RISK, &Rename::Graph { to: "score".into() }).unwrap();
    assert!(renamed.outcome.leftovers.iter().any(|it| it.file == REFUND));
    assert!(window.studio.undo(REFUND).unwrap().conflict);
    window.studio.save_graph(REFUND).unwrap_err();
    assert!(window.studio.resolve_conflict(REFUND, Keep::Disk).unwrap().outline.is_none());
    assert_eq!(window.files()[REFUND], merging);
}

#[tokio::test]
async fn a_rename_across_files_is_one_step_and_undo_spares_what_changed_since() {
    let window = Window::first_launch();
    fs::write(window.path("risk.test.json"), r#"{"version":1,"cases":[]}"#).unwrap();
    let before = window.files();

    let view = window.studio.rename(RISK, &Rename::Graph { to: "score".into() }).unwrap();
    let after = window.files();
    assert_eq!((&*view.file, view.dirty), ("score.graph.json", false));
    assert!(after.contains_key("score.test.json") && !after.contains_key(RISK));
    assert_eq!(window.studio.open_graph(REFUND).unwrap().problems, []);

    assert_eq!(window.studio.undo(&view.file).unwrap().file, RISK);
    assert_eq!(window.files(), before);
    window.studio.redo(RISK).unwrap();
    assert_eq!(window.files(), after);

    window.studio.edit_graph(REFUND, &add_note()).unwrap();
    let undone = window.studio.undo(&view.file).unwrap();
    assert_eq!(undone.outcome.leftovers[0].file, REFUND);
    assert_eq!(notes(&window.studio.open_graph(REFUND).unwrap()), 1);
}

#[tokio::test]
async fn a_deleted_graph_comes_back_with_its_unsaved_edits() {
    let window = Window::first_launch();
    window.studio.edit_graph(RISK, &add_note()).unwrap();
    let before = window.files();
    assert!(window.studio.delete_graph(RISK).unwrap().iter().any(|user| user.file == REFUND));
    assert!(window.studio.launch().unwrap().graphs.iter().all(|graph| graph.file != RISK));
    let window = window.restart();
    assert_eq!(window.studio.deleted_graphs().unwrap(), [RISK]);
    assert_eq!(notes(&window.studio.restore_graph(RISK).unwrap()), 1);
    assert_eq!(window.files(), before);

    let copy = window.studio.duplicate_graph(RISK).unwrap();
    assert_eq!((&*copy.file, notes(&copy)), ("risk-copy.graph.json", 1));
    for name in ["risk-copy", "../outside", ".hidden", ""] {
        window.studio.rename(RISK, &Rename::Graph { to: name.into() }).unwrap_err();
        window.studio.extract_subgraph(REFUND, &[], name).unwrap_err();
    }
    let mut added = window.files();
    added.retain(|file, text| before.get(file) != Some(text));
    assert!(added.keys().all(|file| file.starts_with("risk-copy.")), "{:?}", added.keys());
}

#[tokio::test]
async fn every_example_starts_a_valid_graph_in_an_empty_folder() {
    let (window, folder) = (Window::first_launch(), tempfile::tempdir().unwrap());
    window.studio.open_workspace(folder.path()).unwrap();
    window.studio.create_graph("risk").unwrap();
    for example in superstep_studio::example_graphs() {
        let view = window
            .studio
            .create_from_example(&format!("mine/{}", example.name), &example.name)
            .unwrap();
        assert_eq!(view.problems, [], "{}", example.name);
    }
    assert!(
        folder.path().join("shop.sql").is_file()
            && folder.path().join("refund-policy.md").is_file()
    );
    assert_eq!(window.studio.open_graph(RISK).unwrap().outline.unwrap().nodes, []);

    let selected = Selected { nodes: vec!["assess".into()], notes: Vec::new() };
    let text = window.studio.copy_selection("mine/refund-risk.graph.json", &selected).unwrap();
    let pasted = window.studio.edit_graph(RISK, &[Edit::Paste { text, position: None }]).unwrap();
    assert_eq!(pasted.outcome.nodes, ["assess"]);
    assert_eq!(pasted.outline.unwrap().nodes[0].graphs[0].file, "risk-2.graph.json");
}

#[tokio::test]
async fn a_renamed_connection_is_renamed_in_its_graphs() {
    let window = Window::first_launch();
    assert_eq!(window.studio.rename_connection(Section::Databases, "shop", "store").unwrap(), []);
    assert_eq!(window.studio.open_graph(REFUND).unwrap().problems, []);
    assert!(window.files()[RISK].contains(r#""connection": "store""#));
}

/// An edit, a rename, or one of the other commands that has an undo.
fn any_command() -> impl Strategy<Value = Value> {
    let node = || {
        prop::sample::select(vec![
            "start", "end", "assess", "validate", "approve", "refund", "outcome", "join", "x y",
        ])
    };
    (node(), node(), 0..3_u32, 0..24_usize).prop_map(|(a, b, n, which)| {
        let at = json!({ "x": n * 70, "y": 5 });
        let wire = &[json!({ "type": "edge", "from": "assess", "to": "validate" }), json!({ "type": "case", "branch": n, "case": 0 }), json!({ "type": "else", "branch": n })][a.len() % 3];
        let all = json!([
            { "type": "add_connected", "kind": "join", "position": at, "from": a, "to": b, "on_error": n == 0 },
            { "type": "insert_node", "wire": wire, "kind": "model", "position": at },
            { "type": "splice_node", "wire": wire, "name": b },
            { "type": "reconnect", "wire": wire, "from": a, "to": b },
            { "type": "delete_wire", "wire": wire },
            { "type": "insert_join", "before": a },
            { "type": "duplicate", "selection": { "nodes": [a, b], "notes": ["1"] } },
            { "type": "add_note", "text": a, "position": at },
            { "type": "set_note", "id": "1", "text": "a\nb", "size": { "width": 90, "height": n } },
            { "type": "infer_type", "name": "Case", "sample": r#"{"a": [{"b": 1}]}"# },
            { "type": "set_at", "path": ["nodes", a, "set", b], "value": "7" },
            { "type": "set_at", "path": ["branches", n.to_string()], "value": null },
            { "type": "connect", "from": a, "to": b },
            { "type": "add_case", "from": a, "to": b, "when": "output" },
            { "type": "move_node", "name": a, "position": at },
            { "type": "delete_node", "name": a },
            { "rename": { "type": "node", "name": a, "to": b } },
            { "rename": { "type": "type", "name": "Receipt", "to": b } },
            { "rename": { "type": "field", "owner": "RiskContext", "path": ["score"], "to": b } },
            { "rename": { "type": "field", "owner": null, "path": ["note"], "to": b } },
            { "rename": { "type": "graph", "to": b } },
            { "extract": ["join", "model"] },
            "undo",
            "save",
        ]);
        all[which].clone()
    })
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(6), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_sequence_of_commands_undoes_and_redoes_to_the_same_bytes(commands in prop::collection::vec(any_command(), 4..16)) {
        let runtime = tokio::runtime::Runtime::new().unwrap();
        let _inside = runtime.enter();
        let window = Window::first_launch();
        for other in window.files().keys().filter(|file| !file.contains("risk.") && *file != "superstep.json") {
            fs::remove_file(window.path(other)).unwrap();
        }
        window.studio.open_workspace(&window.path("")).unwrap();
        let (studio, before) = (&window.studio, window.files());
        let mut view = studio.open_graph(REFUND).unwrap();
        for command in commands {
            let file = &view.file;
            let changed = match (command.as_str(), command.get("rename"), command.get("extract")) {
                (Some("undo"), ..) => studio.undo(file),
                (Some(_), ..) => studio.save_graph(file),
                (_, Some(what), _) => studio.rename(file, &serde_json::from_value(what.clone()).unwrap()),
                (.., Some(nodes)) => studio.extract_subgraph(file, &serde_json::from_value::<Vec<_>>(nodes.clone()).unwrap(), "part"),
                _ => studio.edit_graph(file, &edits(json!([command]))),
            };
            view = changed.unwrap_or(view);
        }
        studio.save_graph(&view.file).unwrap();
        let (after, mut steps) = (window.files(), 0);
        while view.can_undo {
            (view, steps) = (studio.undo(&view.file).unwrap(), steps + 1);
        }
        studio.save_graph(&view.file).unwrap();
        prop_assert_eq!(window.files(), before);
        for _ in 0..steps {
            view = studio.redo(&view.file).unwrap();
        }
        studio.save_graph(&view.file).unwrap();
        prop_assert_eq!(window.files(), after);
    }
}
