//! What expressions see of a recorded run, for watches and for explaining branches.

use serde::Serialize;
use specta::Type;
use superstep_connect::{Expr, Fields, Scope};
use superstep_core::{Address, Json, Payload, Value};
use superstep_file::JsonText;
use superstep_graph::START;
use superstep_graph::journal::GraphCheckpoint;

use super::difference::dig;
use super::replay::Replay;
use super::steps::Move;
use super::{Place, Runs, Timeline};
use crate::Failure;

/// What a node may note for its `set` and its branches.
const NOTED: [&str; 3] = ["input", "tool_results", "session"];

/// What a watch expression comes to.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Evaluated {
    /// It has a value.
    Value {
        /// The value.
        json: JsonText,
    },
    /// It has none here.
    Error {
        /// Why.
        message: String,
    },
}

/// Variables by name. A later one hides an earlier one of the same name.
#[derive(Clone)]
pub(crate) struct Variables(Vec<(&'static str, Value)>);

impl Variables {
    /// `state`, `start` and `started_at`.
    pub(super) fn of(graph: &GraphCheckpoint, timeline: &Timeline) -> Self {
        let started_at = jiff::Timestamp::from_microsecond(timeline.began_at as i64);
        let mut variables = vec![
            (START, graph.input.clone().into()),
            ("started_at", Value::new(started_at.unwrap_or_default().to_string())),
        ];
        variables.extend(graph.state.clone().map(|state| ("state", Value::new(state))));
        Self(variables)
    }

    /// Adds `nodes`, with the outputs that `wanted` takes.
    pub(super) fn with_outputs<'a>(
        mut self,
        outputs: impl IntoIterator<Item = (&'a String, &'a Payload)>,
        wanted: impl Fn(&str) -> bool,
    ) -> Self {
        self.0.push(("nodes", Value::new(outputs_read(outputs, wanted))));
        self
    }

    /// Adds what a node's `set` and branches saw of its visit.
    pub(super) fn with_visit(mut self, visit: &Address, timeline: &Timeline) -> Self {
        let Some(id) = timeline.trace.id_at(visit) else {
            // `start` has no span, and gives the graph's input.
            let start = self.0[0].1.clone();
            self.0.extend([("input", start.clone()), ("output", start)]);
            return self;
        };
        let span = timeline.trace.spans.get(id);
        let ends = [("input", &span.input), ("output", &span.output)];
        let ends = ends.map(|(name, end)| Some((name, timeline.value(end.as_ref()?.key)?)));
        let noted = NOTED.map(|name| Some((name, timeline.trace.notes.get(&id)?.get(name)?)));
        let found = ends.into_iter().chain(noted).flatten();
        self.0.extend(found.map(|(name, value)| (name, value.clone().into())));
        self
    }

    pub(super) fn scope(&self) -> Scope<'static> {
        self.0.iter().fold(Scope::new(), |scope, (name, it)| scope.with_shared(name, it.clone()))
    }

    /// A variable, or a part of one.
    pub(crate) fn read(&self, path: &[impl AsRef<str>]) -> Option<Json> {
        let (variable, inside) = path.split_first()?;
        let (_, value) = self.0.iter().rfind(|(name, _)| *name == variable.as_ref())?;
        dig(&*value.shared::<Json>().ok()?, inside).cloned()
    }
}

/// The value of `nodes`, with only the outputs that `wanted` takes.
pub(super) fn outputs_read<'a>(
    outputs: impl IntoIterator<Item = (&'a String, &'a Payload)>,
    wanted: impl Fn(&str) -> bool,
) -> Json {
    let outputs = outputs.into_iter().filter(|(name, _)| *name != START && wanted(name));
    outputs.filter_map(|(name, output)| Some((name, output.parse::<Json>().ok()?))).collect()
}

/// Whether an expression reads a node's output.
pub(super) fn reads_node(expression: &Expr, node: &str) -> bool {
    match expression.reads().fields("nodes") {
        Fields::All => true,
        Fields::Named(names) => names.contains(node),
    }
}

impl Runs {
    /// Evaluates expressions in the graph at a place when a step ended, or now.
    pub async fn evaluate(
        &self,
        timeline: &Timeline,
        step: Option<u32>,
        place: &Place,
        expressions: &[String],
    ) -> Result<Vec<Evaluated>, Failure> {
        let replay = match timeline.stretch(step, place)? {
            Some(stretch) => Some(self.replay(stretch).await?),
            None => None,
        };
        Ok(timeline.evaluate(replay.as_ref(), expressions))
    }
}

impl Timeline {
    /// Evaluates watch expressions. They see every node's output, whether or not the graph kept it.
    pub(crate) fn evaluate(&self, replay: Option<&Replay>, sources: &[String]) -> Vec<Evaluated> {
        let Some(replay) = replay else {
            let message = "this graph has not begun".to_owned();
            return vec![Evaluated::Error { message }; sources.len()];
        };
        let expressions: Vec<_> = sources.iter().map(|source| Expr::new(source)).collect();
        let wanted = |node: &str| expressions.iter().flatten().any(|it| reads_node(it, node));
        let mut variables = self.variables_after(replay, wanted);
        // The input of the node that runs next says more than that of the one that has just run.
        let waiting = replay.graph.next.first().and_then(|node| replay.graph.inbox.get(node));
        if let Some(values) = waiting.filter(|values| values.len() == 1) {
            variables.0.extend(values.values().map(|value| ("input", value.clone().into())));
        }
        let scope = variables.scope();
        let evaluate = |expression: &Result<Expr, _>| match expression {
            Ok(expression) => expression.eval(&scope).map_err(|error| {
                // The expression is shown beside its error.
                let quoted = format!("in `{}`: ", expression.source());
                error.message().trim_start_matches(&quoted).to_owned()
            }),
            Err(error) => Err(ToString::to_string(error)),
        };
        let shown = |result: Result<Json, String>| match result {
            Ok(value) => Evaluated::Value { json: (&value).into() },
            Err(message) => Evaluated::Error { message },
        };
        expressions.iter().map(evaluate).map(shown).collect()
    }

    /// What there is to see after a step, with the visit of its last node.
    pub(super) fn variables_after(
        &self,
        Replay { graph, position, .. }: &Replay,
        wanted: impl Fn(&str) -> bool,
    ) -> Variables {
        let instance = &self.steps.instances[position.instance];
        let outputs = graph.visited.iter().filter_map(|(node, visited)| {
            Some((node, self.output_at(&instance.address.node(node, visited.visits))?))
        });
        let variables = Variables::of(graph, self).with_outputs(outputs, wanted);
        let last = instance.moves[..position.moves].iter().rev().find_map(|(_, made)| match made {
            Move::Barrier { nodes, .. } => nodes.last(),
            _ => None,
        });
        last.into_iter().fold(variables, |it, (visit, _)| it.with_visit(visit, self))
    }
}
