//! What an export writes, and what it leaves alone.

use std::fs;
use std::path::Path;

use serde_json::json;
use superstep::{Connections, Json};
use superstep_export::{Change, ChangeKind, Choices, ExportError, Plan};

use crate::server::Server;
use crate::{EVERY_KIND, Source, in_crate};

fn one_node(name: &str, node: Json) -> Source {
    let edges = json!([{ "from": "start", "to": "n" }, { "from": "n", "to": "end" }]);
    Source::of(&json!({ "version": 1, "name": name, "nodes": { "n": node }, "edges": edges }))
}

fn one_transform(name: &str, expr: &str) -> Source {
    one_node(name, json!({ "kind": "transform", "expr": expr }))
}

fn one_script() -> Source {
    one_node("g", json!({ "kind": "script", "code": "return 1;" }))
}

fn export_to(out: &Path, source: &Source) -> Result<(), ExportError> {
    source.export(out)
}

fn changes(out: &Path, source: &Source) -> Vec<Change> {
    Plan::new(source.subject(), out, &Choices::default()).unwrap().changes
}

fn read(folder: impl AsRef<Path>, path: &str) -> String {
    fs::read_to_string(folder.as_ref().join(path)).unwrap()
}

#[test]
fn exporting_starts_no_server_and_sends_nothing() {
    let (server, folder) = (Server::failing(0), tempfile::tempdir().unwrap());
    let source = Source::open(EVERY_KIND);
    let text = fs::read_to_string(source.connections.file().unwrap()).unwrap();
    let mut settings: superstep::Json =
        serde_json::from_str(&text.replace("http://127.0.0.1:1", &server.url)).unwrap();
    settings["mcp"]["crier"] = json!({ "command": "git", "args": ["init", "started"] });
    settings["databases"]["主库"] = json!({ "path": "data.db" });
    let file = folder.path().join("superstep.json");
    fs::write(&file, settings.to_string()).unwrap();

    Source { connections: Connections::load(file).unwrap(), ..source }
        .export(&folder.path().join("out"))
        .unwrap();
    assert_eq!(server.requests(), [""; 0]);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2, "only the settings and the export");
}

#[test]
fn named_documents_are_carried_and_the_readme_lists_the_rest() {
    let (workspace, out) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let binary = b"%PDF\xff\x00";
    fs::create_dir(workspace.path().join("docs")).unwrap();
    for file in ["docs/a.pdf", "docs/private.txt", "README.md"] {
        fs::write(workspace.path().join(file), binary).unwrap();
    }
    let paths = ["docs/a.pdf", "docs", "README.md", "docs/{{ input }}"];
    let nodes = paths
        .iter()
        .zip(["a", "b", "c", "d"])
        .map(|(path, name)| (name, json!({ "kind": "load", "path": path })));
    let chain = ["start", "a", "b", "c", "d", "end"]
        .windows(2)
        .map(|ends| json!({ "from": ends[0], "to": ends[1] }));
    let file = json!({ "version": 1, "name": "g", "nodes": superstep::Json::from_iter(nodes), "edges": Vec::from_iter(chain) });
    let settings = workspace.path().join("superstep.json");
    fs::write(&settings, r#"{ "version": 1 }"#).unwrap();

    Source { connections: Connections::load(settings).unwrap(), ..Source::of(&file) }
        .export(out.path())
        .unwrap();
    assert_eq!(fs::read(out.path().join("docs/a.pdf")).unwrap(), binary);
    assert!(!out.path().join("docs/private.txt").exists());
    let readme = fs::read_to_string(out.path().join("README.md")).unwrap();
    let left = readme.split_once("**not copied**").unwrap().1;
    assert!(left.ends_with("    README.md\n    docs\n    docs/{{ input }}\n"), "{readme}");
}

#[test]
fn an_invalid_graph_writes_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let error = export_to(&folder.path().join("out"), &one_transform("g", "1 +")).unwrap_err();
    assert_eq!(error.problems()[0].field.as_deref(), Some("expr"));
    assert!(!folder.path().join("out").exists());
}

#[test]
fn a_folder_that_holds_something_else_is_refused() {
    let (notes, other) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    fs::write(notes.path().join("notes.txt"), "mine").unwrap();
    export_to(other.path(), &one_transform("other", "1")).unwrap();
    for folder in [&notes, &other] {
        assert!(matches!(
            export_to(folder.path(), &one_transform("g", "1")),
            Err(ExportError::Occupied { .. })
        ));
        assert!(!folder.path().join("src/g.rs").exists());
    }
}

#[test]
fn a_folder_that_a_file_manager_has_shown_is_still_empty() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join(".DS_Store"), [0]).unwrap();
    export_to(folder.path(), &one_script()).unwrap();
    assert_eq!(read(folder, "src/g/n.js"), "return 1;");
}

#[test]
fn exporting_again_updates_its_own_files_and_keeps_the_users() {
    let folder = tempfile::tempdir().unwrap();
    let out = folder.path();
    export_to(out, &one_script()).unwrap();
    assert_eq!(read(out, "src/g/n.js"), "return 1;");
    assert_eq!(changes(out, &one_script()), []);
    let mine = ["src/mine.rs", ".gitignore", "Cargo.lock"];
    mine.iter().for_each(|name| fs::write(out.join(name), "mine").unwrap());

    let changed = one_transform("g", "12345");
    assert!(changes(out, &changed).iter().any(|it| it.kind == ChangeKind::Remove));
    export_to(out, &changed).unwrap();
    assert!(read(out, "src/g.rs").contains("12345"));
    assert!(!out.join("src/g").exists());
    assert_eq!(mine.map(|name| read(out, name)), ["mine"; 3]);
    assert_eq!(changes(out, &changed), []);
}

#[test]
fn an_edited_file_stops_the_export_and_its_difference_is_shown() {
    // Unchanged, removed and changed by the new export.
    for edited in ["src/main.rs", "src/g/n.js", "Cargo.toml"] {
        let (folder, changed) = (tempfile::tempdir().unwrap(), one_transform("g", "12345"));
        let out = folder.path();
        export_to(out, &one_script()).unwrap();
        fs::write(out.join(edited), read(out, edited) + "\nmine\n").unwrap();
        let error = export_to(out, &changed).unwrap_err();
        assert!(
            matches!(&error, ExportError::Edited { files, .. } if files == &[edited]),
            "{error}"
        );
        let change = changes(out, &changed).into_iter().find(|it| it.path == edited).unwrap();
        assert!(change.difference.contains("\n-mine\n"), "{change:?}");
        assert!(read(out, edited).ends_with("mine\n"));
        assert!(!read(out, "src/g.rs").contains("12345"));
    }
}

#[test]
fn an_edit_is_kept_until_the_export_changes_that_file_or_replaced_with_a_copy_left() {
    let (folder, file) = (tempfile::tempdir().unwrap(), "src/g.rs");
    let (out, [first, second]) = (folder.path(), ["1", "2"].map(|expr| one_transform("g", expr)));
    export_to(out, &first).unwrap();
    fs::write(out.join(file), "mine").unwrap();
    first.export_with(out, &Choices { keep: vec![file.into()], ..Choices::default() }).unwrap();
    export_to(out, &first).unwrap();
    assert_eq!(read(out, file), "mine");

    assert!(matches!(export_to(out, &second), Err(ExportError::Edited { .. })));
    let overwriting = |path: &str| Choices { overwrite: vec![path.into()], ..Choices::default() };
    assert!(matches!(second.export_with(out, &overwriting("g.rs")), Err(ExportError::Unusable(_))));
    for work in ["mine", "mine again"] {
        fs::write(out.join(file), work).unwrap();
        second.export_with(out, &overwriting(file)).unwrap();
    }
    assert_eq!(
        ["src/g.rs.orig", "src/g.rs.orig.orig"].map(|it| read(out, it)),
        ["mine", "mine again"]
    );
    assert_eq!(changes(out, &second), []);
}

#[test]
fn the_file_of_a_rust_node_is_made_once_and_never_removed() {
    let (folder, file) = (tempfile::tempdir().unwrap(), "src/g/n.rs");
    let giving = |ty| {
        one_node("g", json!({ "kind": "rust", "input": "string", "output": ty, "stand_in": "1" }))
    };
    let out = folder.path();
    export_to(out, &giving("integer")).unwrap();
    assert!(read(out, file).contains("async fn run(_input: String, _ctx: Ctx) -> Result<i64>"));
    fs::write(out.join(file), "mine").unwrap();
    for source in [giving("number"), one_transform("g", "1"), giving("integer")] {
        export_to(out, &source).unwrap();
        assert_eq!(read(out, file), "mine");
        assert_eq!(changes(out, &source), []);
    }
}

#[test]
fn the_runtime_is_carried_unless_another_source_is_chosen() {
    let (folder, source) = (tempfile::tempdir().unwrap(), one_transform("g", "1"));
    let from = |runtime: &str| Choices { runtime: Some(runtime.into()), ..Choices::default() };
    let out = folder.path();
    export_to(out, &source).unwrap();
    assert!(out.join("runtime/crates/superstep/src/lib.rs").exists());

    source.export_with(out, &from("https://git.example/superstep#v1")).unwrap();
    assert!(
        read(out, "Cargo.toml").contains(r#"{ git = "https://git.example/superstep", rev = "v1","#)
    );
    assert!(!out.join("runtime").exists());
    assert_eq!(changes(out, &source), [], "the choice is remembered");

    source.export_with(out, &from(&in_crate("../..").to_string_lossy())).unwrap();
    assert!(read(out, "Cargo.toml").contains("superstep-export"));
    assert!(matches!(source.export_with(out, &from("nowhere")), Err(ExportError::Unusable(_))));
}
