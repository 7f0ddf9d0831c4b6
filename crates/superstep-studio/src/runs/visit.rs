//! What a node saw when it last ran, for previews in the editor.

use superstep_core::Json;
use superstep_graph::journal::RunQuery;

use super::view::{SpanKind, SpanStatus};
use super::{Place, Runs};
use crate::Failure;

/// Only so many runs are read to find one that reached the node.
const RUNS_TRIED: u64 = 5;

/// The variables of one visit to a node. One that it did not have is null.
pub(crate) struct Visit {
    pub input: Json,
    pub output: Json,
    pub state_before: Json,
    pub state_after: Json,
    pub start: Json,
    pub nodes: Json,
    pub started_at: Json,
    pub tool_results: Json,
}

impl Runs {
    /// The last visit to a node that finished, in the latest runs of a graph file.
    pub(crate) async fn last_visit(
        &self,
        file: &str,
        node: &str,
    ) -> Result<Option<Visit>, Failure> {
        let Some(store) = self.existing()? else { return Ok(None) };
        let query =
            RunQuery { source: Some(file.into()), limit: Some(RUNS_TRIED), ..RunQuery::default() };
        for run in store.find(&query).await?.runs {
            let timeline = self.timeline(&run.id).await?;
            let last = timeline.spans().iter().rfind(|span| {
                let is_done = span.status == SpanStatus::Done && span.step.is_some();
                is_done && span.kind == SpanKind::Node && span.path == node
            });
            let Some(span) = last else { continue };
            let Some(stretch) = timeline.stretch(span.step, &Place::default())? else { continue };
            let replay = self.replay(stretch).await?;
            let variables = timeline.variables_after(&replay, |_| true);
            let variables = variables.with_visit(&span.address.as_str().into(), &timeline);
            let read = |name| variables.read(&[name]).unwrap_or_default();
            return Ok(Some(Visit {
                input: read("input"),
                output: read("output"),
                state_after: read("state"),
                start: read("start"),
                nodes: read("nodes"),
                started_at: read("started_at"),
                tool_results: read("tool_results"),
                state_before: replay.state_before.unwrap_or_default(),
            }));
        }
        Ok(None)
    }
}
