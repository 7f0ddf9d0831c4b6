use std::fs;

use superstep_studio::Notice;

use crate::window::{REFUND, Window};

#[tokio::test]
async fn the_first_launch_opens_examples_that_have_no_problems() {
    let window = Window::first_launch();
    assert_eq!(window.workspace.first_graph.as_deref(), Some(REFUND));
    for graph in &window.workspace.graphs {
        assert_eq!(window.studio.open_graph(&graph.file).unwrap().problems, []);
    }
    let connections = window.workspace.connections.iter();
    let labels: Vec<_> = connections.map(|it| (it.name.as_str(), it.scripted, it.seeded)).collect();
    assert_eq!(
        labels,
        [("default", true, false), ("shop", false, true), ("library", false, false)]
    );
    assert!(!window.path(".superstep").exists(), "looking writes nothing");
}

#[tokio::test]
async fn the_next_launch_opens_the_last_workspace_and_keeps_edited_examples() {
    let window = Window::first_launch();
    let (examples, edited) = (window.workspace.folder.clone(), window.path(REFUND));
    fs::write(&edited, "{}").unwrap();
    let own = tempfile::tempdir().unwrap();
    let opened = window.studio.open_workspace(own.path()).unwrap();

    let window = window.restart();
    assert_eq!(window.workspace.recent, [opened.folder.clone(), examples]);
    assert_eq!(window.workspace.folder, opened.folder);
    window.studio.open_examples().unwrap();
    assert_eq!(fs::read_to_string(edited).unwrap(), "{}");
}

#[tokio::test]
async fn new_folders_and_broken_settings_are_noticed() {
    let mut window = Window::first_launch();
    let workspace = |notice| match notice {
        Notice::Workspace { workspace } => Some(workspace),
        _ => None,
    };
    fs::create_dir(window.path("more")).unwrap();
    fs::copy(window.path(REFUND), window.path("more/copy.graph.json")).unwrap();
    let has_copy = |notice| workspace(notice)?.graphs.into_iter().find(|it| it.name == "more/copy");
    assert_eq!(window.notice(has_copy).await.file, "more/copy.graph.json");

    fs::write(window.path("superstep.json"), "{").unwrap();
    assert!(
        window.notice(|notice| workspace(notice)?.settings_error).await.contains("superstep.json")
    );
}

#[tokio::test]
async fn the_window_reaches_only_graph_files_inside_the_workspace() {
    let window = Window::first_launch();
    fs::copy(window.path(REFUND), window.path("../outside.graph.json")).unwrap();
    let absolute = window.path("../outside.graph.json").display().to_string();
    for file in ["../outside.graph.json", &absolute, "superstep.json"] {
        assert!(window.studio.open_graph(file).is_err(), "{file} opened");
    }
    for name in ["../escaped", "", "refund-risk"] {
        assert!(window.studio.create_graph(name).is_err(), "`{name}` was created");
    }
    assert_eq!(window.studio.create_graph("退款 flow").unwrap().outline.unwrap().name, "退款 flow");
    assert!(window.path("退款 flow.graph.json").is_file());
}
