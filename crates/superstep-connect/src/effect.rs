//! The shape that `http` and `sql` nodes share: render a request, then send it through the ledger.

use std::sync::Arc;
use std::time::Duration;

use superstep_core::schema::Schema;
use superstep_core::{Data, Json, Result, Value};
use superstep_graph::{Ctx, Effect, IntoNode, Modes, NodeDef};

use crate::Scope;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

/// A node's compiled settings.
pub(crate) trait Connector: Send + Sync + 'static {
    /// The node kind, for traces.
    const KIND: &str;

    /// What the ledger stores.
    type Request: Data;

    /// Whatever can fail before sending fails here, so that it never reaches the ledger.
    fn render(&self, scope: &Scope) -> Result<Self::Request>;

    fn send(&self, request: Self::Request, key: &str) -> impl Future<Output = Result<Json>> + Send;
}

/// The ledger keeps the reply as JSON, so one that does not fit `O` still counts as done.
pub(crate) fn effect_node<C: Connector, I: Data, O: Data>(
    connector: C,
    effect: Effect,
    supplied: Schema,
) -> NodeDef<I, O> {
    let connector = Arc::new(connector);
    let run = move |input: Arc<I>, ctx: Ctx| {
        let (connector, supplied) = (Arc::clone(&connector), supplied.clone());
        async move {
            let request = connector.render(&Scope::of(&ctx).with_shared("input", input))?;
            let send = move |request, key: String| {
                let connector = Arc::clone(&connector);
                async move { connector.send(request, &key).await }
            };
            Value::new(ctx.effect_with(effect, supplied, request, send).await?).take()
        }
    };
    Modes::new().invoke_shared(run).into_node().implementation(C::KIND)
}
