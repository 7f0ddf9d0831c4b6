//! Keeps a test file true to a graph in which a node is renamed.

use superstep_core::{Address, Json, Segment};

/// Gives the node at `path`, such as `review/approve`, the name `new` throughout a test file, and
/// says whether that changed anything. Assertions are left to the caller.
pub fn rename_node(file: &mut Json, path: &str, new: &str) -> bool {
    let (before, renaming) = (file.clone(), Renaming { path, new });
    for case in items(file, "cases") {
        for list in ["calls", "answers"] {
            items(case, list).for_each(|item| renaming.in_path("", item.get_mut("node")));
        }
        for edit in items(case, "edits") {
            let edited = edit["of"].as_str().or(edit["graph"].as_str()).unwrap_or_default();
            let edited = Address::from(edited).node_path();
            for input in items(edit, "inputs") {
                ["node", "from"]
                    .into_iter()
                    .for_each(|end| renaming.in_path(&edited, input.get_mut(end)));
            }
            ["graph", "of"].into_iter().for_each(|key| renaming.in_address(edit.get_mut(key)));
        }
        if let Some(expect) = case.get_mut("expect") {
            renaming.in_path("", expect.pointer_mut("/error/node"));
            items(expect, "steps").for_each(|step| renaming.in_path("", step.get_mut("node")));
        }
    }
    *file != before
}

struct Renaming<'a> {
    path: &'a str,
    new: &'a str,
}

impl Renaming<'_> {
    /// `value` is a path from the graph that runs in the node at `graph`.
    fn in_path(&self, graph: &str, value: Option<&mut Json>) {
        let Some(Json::String(text)) = value else { return };
        let own = if graph.is_empty() {
            Some(self.path)
        } else {
            self.path.strip_prefix(&format!("{graph}/"))
        };
        let Some(own) = own else { return };
        if let Some(rest) =
            text.strip_prefix(own).filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            let parent = &own[..own.rfind('/').map_or(0, |slash| slash + 1)];
            *text = format!("{parent}{}{rest}", self.new);
        }
    }

    fn in_address(&self, value: Option<&mut Json>) {
        let Some(Json::String(text)) = value else { return };
        let (mut old, mut new) = (Address::root(), Address::root());
        for segment in Address::from(text.as_str()).segments() {
            (old, new) = match segment {
                Segment::Part(label) => (old.part(&label), new.part(&label)),
                Segment::Node { name, visit } => {
                    let old = old.node(&name, visit);
                    let name = if old.node_path() == self.path { self.new } else { &name };
                    (old, new.node(name, visit))
                }
            };
        }
        *text = new.to_string();
    }
}

fn items<'a>(parent: &'a mut Json, key: &str) -> impl Iterator<Item = &'a mut Json> + use<'a> {
    parent.get_mut(key).and_then(Json::as_array_mut).into_iter().flatten()
}
