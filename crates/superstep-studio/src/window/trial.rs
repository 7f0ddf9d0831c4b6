//! Trying one node, and previewing its code, on the values of an earlier run.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use specta::Type;
use superstep_core::Json;
use superstep_file::model::{Node, START};
use superstep_file::{Evaluated, JsonText, Seen};

use super::{Reply, Studio};
use crate::disk::parse_json;
use crate::{Failure, GraphSource};

const PREVIEW_LIMIT: Duration = Duration::from_secs(10);

/// What the code in a field comes to. `basis` says on which values.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
#[expect(missing_docs, reason = "each variant's line explains its fields")]
pub enum CodePreview {
    /// The value of an expression, a script or a query.
    Value { json: JsonText, basis: String },
    /// The text of a template.
    Text { text: String, basis: String },
    /// It fails.
    Error { message: String, basis: String },
    /// There is nothing to evaluate it on.
    None { reason: String },
}

/// What the forms for trying and pinning a node start from.
#[derive(Clone, Debug, PartialEq, Serialize, Type)]
pub struct NodeTrial {
    /// The JSON Schema of what it is given.
    pub input_schema: JsonText,
    /// The JSON Schema of what it sends on.
    pub output_schema: JsonText,
    /// What it was last given, or would have been.
    pub input: Option<JsonText>,
    /// What it last sent on.
    pub output: Option<JsonText>,
    /// Where those come from.
    pub basis: Option<String>,
}

impl Studio {
    /// A node's types, and the values that it had when it last ran.
    pub async fn node_trial(&self, file: &str, name: &str) -> Reply<NodeTrial> {
        let source = self.source(file)?;
        let (seen, basis) = self.seen_by(&source, name).await?;
        let node = find(&source, name)?;
        Ok(NodeTrial {
            input_schema: node.receives().json().into(),
            output_schema: node.sends().json().into(),
            basis: seen.input.as_ref().map(|_| basis),
            input: seen.input.as_ref().map(JsonText::from),
            output: seen.output.as_ref().map(JsonText::from),
        })
    }

    /// Runs one node on `input`, with the state and outputs that it last saw, and returns the run's
    /// id. That run asks before it fires any effect.
    pub async fn try_node(&self, file: &str, name: &str, input: &JsonText) -> Reply<String> {
        let mut source = self.source_to_run(file)?;
        let (seen, _) = self.seen_by(&source, name).await?;
        let node = find(&source, name)?;
        let input = parse_json(&input.0, "the input")?;
        let misfit = |why| Failure::new(format!("the input does not fit `{name}`: {why}"));
        node.receives().conform(input.clone()).map_err(misfit)?;
        let is_first = source.bundle.sources(name) == [START] && seen.input == seen.start;
        let start = seen.start.clone().filter(|_| !is_first).unwrap_or_else(|| input.clone());
        source.bundle = source.bundle.trying(seen.trial(name, input));
        self.start_source(source, start).await
    }

    /// Evaluates `text` as the field at `path`. A script, or SQL that only reads, is really run.
    pub async fn preview(&self, file: &str, path: &[String], text: &str) -> Reply<CodePreview> {
        let source = self.source(file)?;
        let Some(owner) = source.bundle.owner(path).filter(|_| !text.trim().is_empty()) else {
            return Ok(CodePreview::None { reason: "Nothing to preview yet".into() });
        };
        let (seen, basis) = self.seen_by(&source, owner).await?;
        let value = match source.bundle.evaluate(path, text, &seen) {
            Ok(Evaluated::Value(value)) => Ok(value),
            Ok(Evaluated::Text(text)) => return Ok(CodePreview::Text { text, basis }),
            Ok(Evaluated::Parameters(values)) => {
                let basis = format!("{basis}; only the parameters, since it is not run");
                return Ok(CodePreview::Value { json: (&values).into(), basis });
            }
            Ok(Evaluated::Lacks(variable)) => {
                return Ok(CodePreview::None {
                    reason: format!("No run has given `{variable}` a value here yet"),
                });
            }
            Ok(Evaluated::Runnable(alone)) => {
                let connections = source.connections()?;
                if source.bundle.language(path) == Some(superstep_file::Language::Sql) {
                    self.session()?.gate.admit(&connections, None)?;
                }
                match alone.load(&connections) {
                    Ok(runnable) => run(&runnable, seen.start.unwrap_or_default()).await,
                    Err(invalid) => {
                        Err(Vec::from_iter(invalid.problems.into_iter().map(|it| it.message))
                            .join("\n"))
                    }
                }
            }
            Err(error) => Err(error.message().to_owned()),
        };
        Ok(match value {
            Ok(value) => CodePreview::Value { json: (&value).into(), basis },
            Err(message) => CodePreview::Error { message, basis },
        })
    }

    /// What a node saw when it last ran. For one that has not, its sources' pins or what they last
    /// gave, and failing that, the graph's first sample. With it comes a caption that says which.
    async fn seen_by(&self, source: &GraphSource, node: &str) -> Reply<(Seen, String)> {
        const LAST_RUN: &str = "the last run";
        if let Some(seen) = self.last_seen(&source.file, node).await? {
            return Ok((seen, LAST_RUN.into()));
        }
        let Some(graph) = source.bundle.graphs().get(source.bundle.root()) else {
            return Ok(Default::default());
        };
        let (mut seen, mut outputs, mut basis) =
            (Seen::default(), BTreeMap::new(), String::from("the initial state"));
        let sources = source.bundle.sources(node);
        // Any node that `start` leads to has seen the graph's input.
        let first = graph
            .edges
            .iter()
            .find(|(_, edge)| edge.from == START && edge.to != node)
            .map(|it| &*it.1.to);
        for name in sources.iter().copied().filter(|name| *name != START) {
            if let Some(theirs) = self.last_seen(&source.file, name).await? {
                outputs.extend(theirs.output.clone().map(|output| (name.to_owned(), output)));
                seen = Seen { state_before: theirs.state_after.clone(), ..theirs };
            }
        }
        if let Some(first) = first.filter(|_| seen.start.is_none()) {
            seen.start = self.last_seen(&source.file, first).await?.and_then(|theirs| theirs.start);
        }
        if seen.start.is_some() {
            basis = LAST_RUN.into();
        } else if let Some((name, sample)) = graph.samples.first() {
            (seen.start, basis) =
                (graph.check_input(sample.clone()).ok(), format!("the sample `{name}`"));
        }
        let pinned = self.session()?.editor.lock().pinned_outputs(&source.file);
        if let Some(name) = sources.iter().find(|name| pinned.contains_key(**name)) {
            basis = format!("the pin of `{name}`");
        }
        outputs.extend(pinned);
        seen.nodes.extend(outputs.clone());
        outputs.extend(seen.start.clone().map(|start| (START.to_owned(), start)));
        Ok((Seen { input: source.bundle.delivered(node, &outputs), output: None, ..seen }, basis))
    }

    async fn last_seen(&self, file: &str, node: &str) -> Reply<Option<Seen>> {
        let session = self.session()?;
        let renamed = session.editor.lock().renamed(file);
        let (mut name, mut visit) = (node, session.debugger.runs.last_visit(file, node).await?);
        for (old, new) in renamed.iter().rev() {
            if visit.is_none() && new == name {
                (name, visit) = (old, session.debugger.runs.last_visit(file, old).await?);
            }
        }
        let under_new_names = |nodes: Json| {
            let mut nodes: BTreeMap<String, Json> =
                serde_json::from_value(nodes).unwrap_or_default();
            for (old, new) in &renamed {
                if let Some(output) = nodes.get(old).cloned() {
                    nodes.entry(new.clone()).or_insert(output);
                }
            }
            nodes.into_iter().collect()
        };
        let known = |value: Json| Some(value).filter(|value| !value.is_null());
        Ok(visit.map(|visit| Seen {
            input: Some(visit.input),
            output: Some(visit.output),
            state_before: known(visit.state_before),
            state_after: known(visit.state_after),
            start: Some(visit.start),
            nodes: under_new_names(visit.nodes),
            others: [("started_at", visit.started_at), ("tool_results", visit.tool_results)].into(),
        }))
    }
}

fn find<'a>(source: &'a GraphSource, name: &str) -> Reply<&'a Node> {
    let graph = source.bundle.graphs().get(source.bundle.root());
    let node = graph.and_then(|graph| graph.nodes.get(name));
    node.ok_or_else(|| source.failure(format!("there is no node `{name}`")))
}

/// Runs in memory, and leaves no record.
async fn run(
    runnable: &superstep_graph::Runnable<Json, Json>,
    start: Json,
) -> Result<Json, String> {
    match tokio::time::timeout(PREVIEW_LIMIT, runnable.invoke(start)).await {
        Ok(result) => result.map_err(|error| error.message().to_owned()),
        Err(_) => Err(format!("a preview may take {} seconds", PREVIEW_LIMIT.as_secs())),
    }
}
