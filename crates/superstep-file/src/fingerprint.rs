//! Tells whether a pinned output may still be what its node would give.

use std::collections::{BTreeSet, HashMap};

use serde::{Deserialize, Serialize};
use serde_json::json;
use superstep_core::Json;

use crate::Bundle;
use crate::model::{Graph, Link, Node};
use crate::overrides::files_below;

/// A digest of all that decides a node's output, the run's input aside.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    own: String,
    upstream: String,
}

impl Bundle {
    /// The fingerprint of a node of one of the files; `None` if there is no such node.
    pub fn fingerprint(&self, file: &str, name: &str) -> Option<Fingerprint> {
        let graph = self.graphs().get(file)?;
        let (node, links) = (graph.nodes.get(name)?, graph.links());
        let mut incoming: HashMap<&str, Vec<&Link<'_>>> = HashMap::new();
        links.iter().for_each(|link| incoming.entry(link.to).or_default().push(link));

        let (mut upstream, mut seen, mut pending) =
            (BTreeSet::new(), BTreeSet::from([name]), vec![name]);
        while let Some(to) = pending.pop() {
            for link in incoming.get(to).into_iter().flatten() {
                upstream.insert(json!([link.from, to, link.map]).to_string());
                if let Some(source) = graph.nodes.get(link.from).filter(|_| seen.insert(link.from))
                {
                    upstream.insert(self.settings(graph, source, &["description"]));
                    pending.push(link.from);
                }
            }
        }
        // Its own `set` and `append` still run when it is pinned.
        let own = self.settings(graph, node, &["description", "set", "append"]);
        Some(Fingerprint {
            own: digest([own, node.sends().json().to_string()]),
            upstream: digest(upstream),
        })
    }

    /// Why an output that was pinned with this fingerprint may be out of date.
    pub fn staleness(
        &self,
        file: &str,
        name: &str,
        output: &Json,
        then: &Fingerprint,
    ) -> Option<String> {
        let now = self.fingerprint(file, name)?;
        if let Err(mismatch) = self.graphs().get(file)?.sent_by(name).conform(output.clone()) {
            Some(format!("It no longer fits the node's output: {mismatch}"))
        } else if now.own != then.own {
            Some("The node has changed since it was pinned".into())
        } else {
            (now.upstream != then.upstream)
                .then(|| "What leads to the node has changed since it was pinned".into())
        }
    }

    /// A node as it is written, with the graphs that it runs.
    fn settings(&self, graph: &Graph, node: &Node, ignored: &[&str]) -> String {
        let without = |json: Option<&Json>, ignored: &[&str]| {
            let mut fields = json.and_then(Json::as_object).cloned().unwrap_or_default();
            fields.retain(|key, _| !ignored.contains(&key.as_str()));
            let mut json = Json::Object(fields);
            json.sort_all_objects();
            json.to_string()
        };
        let written = |file: &str| self.document(file).map(|it| it.arranged().json());
        let below = files_below(graph, node, self.graphs()).into_iter();
        let below = below
            .map(|file| without(written(file), &["description", "samples", "notes", "layout"]));
        [without(written(&graph.file).map(|json| node.place.find(json)), ignored)]
            .into_iter()
            .chain(below)
            .collect()
    }
}

fn digest(parts: impl IntoIterator<Item = String>) -> String {
    let mut hasher = blake3::Hasher::new();
    for part in parts {
        hasher.update(part.as_bytes());
    }
    hasher.finalize().to_hex()[..16].to_owned()
}
