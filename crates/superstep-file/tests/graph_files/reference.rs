//! Derives docs/nodes.md from the kinds. `UPDATE_DOCS=1` rewrites it.

use std::fmt::Write;

use superstep_core::Json;
use superstep_file::kinds;

const PATH: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/nodes.md");

const INTRODUCTION: &str = "# Node kinds

Every node of a [graph file](graph-files.md) has a `kind`, that kind's fields, and any of the
[common fields](#common-fields). Required fields are in bold. Expressions and templates are
[Jinja](expressions.md); connections come from [`superstep.json`](connections.md).

This page is derived from the kinds' definitions: `UPDATE_DOCS=1 cargo test --workspace --test graph_files`.
";

fn type_of(field: &Json) -> String {
    match (field["x-editor"].as_str(), field["type"].as_str()) {
        _ if field["enum"].is_array() => {
            let values = field["enum"].as_array().into_iter().flatten().filter_map(Json::as_str);
            values.map(|value| format!("`{value}`")).collect::<Vec<_>>().join(", ")
        }
        (Some("model" | "http" | "database" | "mcp"), _) => "connection name".into(),
        (Some("graph"), _) => "path".into(),
        (Some("sql"), _) => "SQL".into(),
        (Some("javascript"), _) => "JavaScript".into(),
        (Some("mcp_tool"), _) => "tool name".into(),
        (Some("tools_node"), _) => "node name".into(),
        (Some(editor), _) => editor.into(),
        (None, Some("array")) => "list".into(),
        (None, Some("object")) if field["additionalProperties"].is_object() => {
            format!("name → {}", type_of(&field["additionalProperties"]))
        }
        (None, name) => name.unwrap_or("any").into(),
    }
}

fn rows(page: &mut String, form: &Json, prefix: &str, common: bool) {
    let fields = form["properties"].as_object().into_iter().flatten();
    for (name, field) in
        fields.filter(|(_, field)| !prefix.is_empty() || (field["x-common"] == true) == common)
    {
        let bold =
            if form["required"].as_array().is_some_and(|all| all.contains(&name.as_str().into())) {
                "**"
            } else {
                ""
            };
        let help = field["description"].as_str().unwrap_or_else(|| panic!("`{name}` has no help"));
        writeln!(page, "| {bold}`{prefix}{name}`{bold} | {} | {help} |", type_of(field)).unwrap();
        rows(page, field, &format!("{prefix}{name}."), common);
        rows(page, &field["items"], &format!("{prefix}{name}[]."), common);
    }
}

fn section(page: &mut String, title: &str, about: &str, form: &Json, common: bool) {
    let mut table = String::new();
    rows(&mut table, form, "", common);
    let header =
        if table.is_empty() { "" } else { "\n| field | type | meaning |\n| --- | --- | --- |\n" };
    write!(page, "\n## {title}\n\n{about}\n{header}{table}").unwrap();
}

#[test]
fn the_reference_page_is_current() {
    let mut page = INTRODUCTION.to_owned();
    let kinds = kinds();
    for kind in &kinds {
        section(
            &mut page,
            &format!("`{}`", kind.name),
            &kind.description,
            &kind.schema.parse().unwrap(),
            false,
        );
    }
    section(
        &mut page,
        "Common fields",
        "Any node may have these.",
        &kinds[0].schema.parse().unwrap(),
        true,
    );
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(PATH, &page).unwrap();
    }
    assert_eq!(std::fs::read_to_string(PATH).unwrap(), page, "run with UPDATE_DOCS=1");
}
