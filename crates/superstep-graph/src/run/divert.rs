//! Error edges: a node's failure becomes a value and goes down them instead of ending the run.

use superstep_core::{Error, ErrorKind, Failure, Result, Value};

use super::visit::{Done, Visit};
use crate::flow::Flow;
use crate::journal::{Event, Kept};

impl Visit<'_> {
    /// Finishes the visit with its failure as the output, unless the run itself has to stop.
    pub(super) async fn divert(&self, error: Error) -> Result<Done> {
        if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::Cancelled | ErrorKind::Store)
        {
            return Err(error);
        }
        let ctx = self.context();
        // An effect that must not repeat needs a person, even if something beside it failed.
        if let Some(doubts) = ctx.land_effects().await {
            return Err(doubts);
        }
        ctx.upstream_committed().await?;
        let mut failure = Value::new(Failure {
            kind: error.kind(),
            node: error.node().unwrap_or_default().to_owned(),
            message: error.message().to_owned(),
            in_doubt: error.is_in_doubt() || ctx.has_acted(),
        });
        ctx.commit(Event::Finished {
            address: ctx.address().clone(),
            output: failure.seal()?,
            input: None,
            first_chunk_at: None,
            kept: Some(Kept { diverted: true, ..Kept::default() }),
        })?;
        Ok(Done { diverted: true, ..Done::new(self.site.node, ctx, Flow::Value(failure)) })
    }
}
