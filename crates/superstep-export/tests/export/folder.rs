//! What an export writes, and what it leaves alone.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::json;
use superstep::Connections;
use superstep_export::{ExportError, export, generate};
use superstep_file::{Bundle, Document, kinds};

use crate::server::Server;
use crate::{EVERY_KIND, REFUND, in_crate, open};

fn one_transform(name: &str, expr: &str) -> Bundle {
    let edges = json!([{ "from": "start", "to": "n" }, { "from": "n", "to": "end" }]);
    let file = json!({ "version": 1, "name": name, "nodes": { "n": { "kind": "transform", "expr": expr } }, "edges": edges });
    Bundle::read("g.graph.json", |_| Ok(file.to_string()))
}

fn export_to(out: &Path, bundle: &Bundle) -> Result<(), ExportError> {
    export(bundle, &Connections::default(), out)
}

#[test]
fn the_test_graph_has_every_kind() {
    let (bundle, _) = open(EVERY_KIND);
    let used: BTreeSet<_> =
        bundle.graphs()[bundle.root()].nodes.values().map(|node| node.kind.clone()).collect();
    assert_eq!(used, kinds().into_iter().map(|kind| kind.name).collect());
}

#[test]
fn the_same_graph_gives_the_same_bytes_however_it_is_spelled() {
    for graph in [REFUND, EVERY_KIND] {
        let (bundle, connections) = open(graph);
        let respelled = Bundle::read(bundle.root(), |file| {
            let mut json: superstep::Json = serde_json::from_str(
                &Document::parse(file, &fs::read_to_string(file)?).unwrap().canonical(),
            )?;
            json["types"]
                .as_object_mut()
                .into_iter()
                .for_each(|types| *types = std::mem::take(types).into_iter().rev().collect());
            Ok(json.to_string().replace(r#","types":null"#, ""))
        });
        assert_eq!(
            generate(&respelled, &connections).unwrap(),
            generate(&bundle, &connections).unwrap()
        );
    }
}

#[test]
fn types_become_structs_and_no_graph_file_is_carried() {
    let (bundle, connections) = open(REFUND);
    let files = generate(&bundle, &connections).unwrap();
    let text = |path: &str| &files.iter().find(|file| file.path == path).unwrap().text;
    assert!(text("src/types.rs").contains("pub struct RefundRequest {\n    pub order_id: String,"));
    assert!(
        text("src/refund_risk.rs").contains("Result<Graph<RefundRequest, RefundOutcome, Case>>")
    );
    assert_eq!(
        text("seeds/shop.sql"),
        &fs::read_to_string(in_crate("../../graphs/shop.sql")).unwrap()
    );
    assert!(files.iter().all(|file| !file.text.contains(r#""edges""#)));
}

#[test]
fn exporting_starts_no_server_and_sends_nothing() {
    let (server, folder) = (Server::failing(0), tempfile::tempdir().unwrap());
    let (bundle, connections) = open(EVERY_KIND);
    let text = fs::read_to_string(connections.file().unwrap()).unwrap();
    let mut settings: superstep::Json =
        serde_json::from_str(&text.replace("http://127.0.0.1:1", &server.url)).unwrap();
    settings["mcp"]["crier"] = json!({ "command": "git", "args": ["init", "started"] });
    settings["databases"]["主库"] = json!({ "path": "data.db" });
    let file = folder.path().join("superstep.json");
    fs::write(&file, settings.to_string()).unwrap();

    export(&bundle, &Connections::load(file).unwrap(), &folder.path().join("out")).unwrap();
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

    let bundle = Bundle::read("g.graph.json", |_| Ok(file.to_string()));
    export(&bundle, &Connections::load(settings).unwrap(), out.path()).unwrap();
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
fn exporting_again_updates_its_own_files_and_keeps_the_users() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    export_to(folder.path(), &one_transform("g", "1 +\n1")).unwrap();
    assert!(path("src/g/n.expr.jinja").exists());
    let mine = ["src/mine.rs", "Cargo.toml", "Cargo.lock"];
    mine.iter().for_each(|name| fs::write(path(name), "mine").unwrap());

    export_to(folder.path(), &one_transform("g", "12345")).unwrap();
    assert!(fs::read_to_string(path("src/g.rs")).unwrap().contains("12345"));
    assert!(!path("src/g/n.expr.jinja").exists());
    assert_eq!(mine.map(|name| fs::read_to_string(path(name)).unwrap()), ["mine"; 3]);
}

#[test]
fn an_edited_file_stops_the_export_before_anything_is_written() {
    for edited in ["src/main.rs", "src/g/n.expr.jinja"] {
        let folder = tempfile::tempdir().unwrap();
        export_to(folder.path(), &one_transform("g", "1 +\n1")).unwrap();
        fs::write(folder.path().join(edited), "mine").unwrap();
        let error = export_to(folder.path(), &one_transform("g", "12345")).unwrap_err();
        assert!(
            matches!(&error, ExportError::Edited { files, .. } if files == &[edited]),
            "{error}"
        );
        assert_eq!(fs::read_to_string(folder.path().join(edited)).unwrap(), "mine");
        assert!(!fs::read_to_string(folder.path().join("src/g.rs")).unwrap().contains("12345"));
    }
}
