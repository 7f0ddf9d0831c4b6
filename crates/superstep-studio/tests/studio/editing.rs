use std::fs;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;
use superstep_studio::{Edit, GraphView, Keep, Notice, OnDisk};

use crate::window::{Window, text};

const FILE: &str = "reply.graph.json";

fn describe(description: &str) -> [Edit; 1] {
    let value = text(&json!(description));
    [serde_json::from_value(
        json!({ "type": "set_setting", "field": "description", "value": value }),
    )
    .unwrap()]
}

fn description(view: &GraphView) -> &str {
    view.outline.as_ref().unwrap().description.as_deref().unwrap()
}

impl Window {
    /// Saves the file as a text editor would.
    fn describe_on_disk(&self, description: &str) {
        let mut graph = self.on_disk();
        graph["description"] = json!(description);
        fs::write(self.path("draft.tmp"), graph.to_string()).unwrap();
        fs::rename(self.path("draft.tmp"), self.path(FILE)).unwrap();
    }

    fn on_disk(&self) -> serde_json::Value {
        serde_json::from_slice(&fs::read(self.path(FILE)).unwrap()).unwrap()
    }

    async fn graph_notice(&mut self, wanted: impl Fn(&GraphView) -> bool) -> GraphView {
        let pick = |notice| match notice {
            Notice::Graph { graph } if wanted(&graph) => Some(*graph),
            _ => None,
        };
        self.notice(pick).await
    }
}

#[tokio::test]
async fn edits_undo_redo_and_reach_the_file_only_when_saved() {
    let window = Window::first_launch();
    let (studio, before) = (&window.studio, window.on_disk());
    assert!(studio.edit_graph(FILE, &describe("mine")).unwrap().dirty);
    assert_eq!(window.on_disk(), before);
    assert!(!studio.undo(FILE).unwrap().dirty);
    assert_eq!(description(&studio.redo(FILE).unwrap()), "mine");
    assert!(!studio.save_graph(FILE).unwrap().dirty);
    assert_eq!(window.on_disk()["description"], "mine");

    let [good] = describe("half done");
    let bad = serde_json::from_value(json!({ "type": "delete_node", "name": "nobody" })).unwrap();
    assert!(studio.edit_graph(FILE, &[good, bad]).is_err());
    assert_eq!(description(&studio.open_graph(FILE).unwrap()), "mine");
}

#[tokio::test]
async fn a_change_on_disk_reloads_and_a_broken_file_is_left_alone() {
    let mut window = Window::first_launch();
    window.studio.open_graph(FILE).unwrap();
    window.describe_on_disk("theirs");
    let reloaded = window.graph_notice(|_| true).await;
    assert_eq!((description(&reloaded), reloaded.dirty), ("theirs", false));

    fs::write(window.path("draft.tmp"), "{\n<<<<<<< HEAD\n}").unwrap();
    fs::rename(window.path("draft.tmp"), window.path(FILE)).unwrap();
    let broken = window.graph_notice(|graph| graph.outline.is_none()).await;
    assert_eq!(broken.problems[0].line, Some(2));
    assert!(window.studio.save_graph(FILE).is_err());
    assert!(fs::read_to_string(window.path(FILE)).unwrap().contains("HEAD"));
}

#[tokio::test]
async fn a_conflict_loses_neither_side_until_the_user_chooses() {
    let mut window = Window::first_launch();
    window.studio.edit_graph(FILE, &describe("mine")).unwrap();
    window.describe_on_disk("theirs");
    assert!(window.studio.save_graph(FILE).is_err());
    assert_eq!(description(&window.graph_notice(|graph| graph.conflict).await), "mine");
    assert_eq!(window.on_disk()["description"], "theirs");

    assert_eq!(description(&window.studio.resolve_conflict(FILE, Keep::Disk).unwrap()), "theirs");
    assert_eq!(description(&window.studio.undo(FILE).unwrap()), "mine");
    window.describe_on_disk("theirs again");
    assert!(!window.studio.resolve_conflict(FILE, Keep::Mine).unwrap().conflict);
    assert_eq!(window.on_disk()["description"], "mine");
    let replaced = window.path(".superstep/trash/reply.graph.json.replaced");
    assert!(fs::read_to_string(replaced).unwrap().contains("theirs again"));
}

#[tokio::test]
async fn text_in_a_field_that_was_never_left_outlives_the_app() {
    let window = Window::first_launch();
    window.studio.note_typing(FILE, describe("half a thought").into_iter().next()).unwrap();
    assert!(!window.studio.open_graph(FILE).unwrap().dirty);
    let window = window.restart();
    assert_eq!(description(&window.studio.open_graph(FILE).unwrap()), "half a thought");

    window.studio.note_typing(FILE, describe("abandoned").into_iter().next()).unwrap();
    window.studio.note_typing(FILE, None).unwrap();
    assert_eq!(description(&window.restart().studio.open_graph(FILE).unwrap()), "half a thought");
}

#[tokio::test]
async fn a_change_on_disk_conflicts_with_text_that_is_being_typed() {
    let window = Window::first_launch();
    window.studio.note_typing(FILE, describe("mine").into_iter().next()).unwrap();
    let shown = || {
        let view = window.studio.open_graph(FILE).unwrap();
        assert_eq!((description(&view), view.conflict), ("mine", true));
        view.on_disk
    };
    window.describe_on_disk("theirs");
    assert_eq!(shown(), OnDisk::Graph);
    fs::write(window.path(FILE), "<<<<<<< HEAD").unwrap();
    assert_eq!(shown(), OnDisk::Unreadable);
    fs::remove_file(window.path(FILE)).unwrap();
    assert_eq!(shown(), OnDisk::Missing);
}

#[derive(Clone, Copy, Debug)]
enum Action {
    Edit,
    Undo,
    Redo,
    Save,
    ChangeOnDisk,
}

proptest! {
    #![proptest_config(Config { cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn a_save_never_overwrites_a_version_that_the_editor_has_not_shown(
        actions in prop::collection::vec(
            prop::sample::select(&[Action::Edit, Action::Undo, Action::Redo, Action::Save, Action::ChangeOnDisk][..]),
            1..16,
        ),
    ) {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let _inside = runtime.enter();
        let window = Window::first_launch();
        let studio = &window.studio;
        let mut shown = Vec::new();
        for (turn, action) in actions.into_iter().enumerate() {
            let before = studio.open_graph(FILE).unwrap();
            shown.push(json!(description(&before)));
            let on_disk = window.on_disk()["description"].take();
            match action {
                Action::Edit => drop(studio.edit_graph(FILE, &describe(&format!("mine {turn}"))).unwrap()),
                Action::Undo => drop(studio.undo(FILE).unwrap()),
                Action::Redo => drop(studio.redo(FILE).unwrap()),
                Action::Save => prop_assert_eq!(studio.save_graph(FILE).is_ok(), shown.contains(&on_disk)),
                Action::ChangeOnDisk => {
                    window.describe_on_disk(&format!("theirs {turn}"));
                    let after = studio.open_graph(FILE).unwrap();
                    prop_assert_eq!(description(&after) == description(&before), before.dirty);
                }
            }
        }
    }
}

#[tokio::test]
async fn an_unsaved_edit_of_a_subgraph_shows_in_the_graphs_that_use_it() {
    let mut window = Window::first_launch();
    assert_eq!(window.studio.open_graph(crate::window::REFUND).unwrap().problems, []);
    let edit = json!({ "type": "set_node_field", "name": "score", "field": "connection", "value": r#""nope""# });
    window.studio.edit_graph("risk.graph.json", &[serde_json::from_value(edit).unwrap()]).unwrap();
    let user = window.graph_notice(|graph| graph.file == crate::window::REFUND).await;
    assert_eq!(user.problems[0].file, "risk.graph.json");
}
