//! The window's commands that look into one run. A `step` is a step's id; `None` means now.

use std::collections::BTreeSet;

use superstep_core::Json;
use superstep_file::{JsonText, Outline};

use super::{Reply, Studio};
use crate::{Evaluated, Failure, Moment, Place, Price, Prices, RunUpdate, SpanKind, Step, Write};

impl Studio {
    /// Sends a run whole, then its changes a frame at a time, until another run is watched.
    pub async fn watch_run(
        &self,
        run: &str,
        send: impl Fn(RunUpdate) + Send + Sync + 'static,
    ) -> Reply<()> {
        self.session()?.debugger.watch(run, send).await
    }

    /// A whole value, by its key.
    pub async fn run_value(&self, run: &str, key: u32) -> Reply<JsonText> {
        let follower = self.follower(run).await?;
        let text = follower.timeline.lock().value(key).map(|value| value.as_str().to_owned());
        text.map(JsonText).ok_or_else(|| Failure::new("the run has no such value"))
    }

    /// The state of a step's graph after that step; with no step, the root state now.
    pub async fn run_state(&self, run: &str, step: Option<u32>) -> Reply<JsonText> {
        let follower = self.follower(run).await?;
        let place =
            step.and_then(|id| follower.timeline.lock().steps().get(id as usize).map(Step::place));
        let replay = follower.replay(step, &place.unwrap_or_default()).await?;
        Ok(replay.as_ref().map_or(&Json::Null, |replay| replay.state()).into())
    }

    /// The graph that a run pinned, at a node path; `""` is the root.
    pub async fn run_graph(&self, run: &str, path: &str) -> Reply<Option<Outline>> {
        self.session()?.debugger.shown().outline(run, path).await
    }

    /// The graph at a place when a step ended. `None` if none had begun there.
    pub async fn run_moment(
        &self,
        run: &str,
        step: Option<u32>,
        place: &Place,
    ) -> Reply<Option<Moment>> {
        let follower = self.follower(run).await?;
        let replay = follower.replay(step, place).await?;
        Ok(replay.map(|replay| follower.timeline.lock().moment(&replay, step.is_none())))
    }

    /// Evaluates watch expressions in the graph at a place when a step ended.
    pub async fn evaluate(
        &self,
        run: &str,
        step: Option<u32>,
        place: &Place,
        expressions: &[String],
    ) -> Reply<Vec<Evaluated>> {
        let follower = self.follower(run).await?;
        let replay = follower.replay(step, place).await?;
        Ok(follower.timeline.lock().evaluate(replay.as_ref(), expressions))
    }

    /// Each write to a state field of the graph at a place, up to a step, oldest first.
    pub async fn provenance(
        &self,
        run: &str,
        step: Option<u32>,
        place: &Place,
        field: &[String],
    ) -> Reply<Vec<Write>> {
        let follower = self.follower(run).await?;
        let definition = follower.runs.definition(run).await?;
        follower.timeline.lock().provenance(&definition, step, place, field)
    }

    /// The ids of the spans with this text in their names, errors or values.
    pub async fn search_trace(&self, run: &str, text: &str) -> Reply<Vec<u32>> {
        self.follower(run).await?.timeline.lock().search(text)
    }

    /// The workspace's prices, then an empty one for each other model in the runs that are open.
    pub async fn prices(&self) -> Reply<Vec<Price>> {
        let (session, mut seen) = (self.session()?, BTreeSet::new());
        for follower in session.debugger.followers().await {
            let timeline = follower.timeline.lock();
            let calls = timeline.spans().iter().filter(|span| span.kind == SpanKind::Model);
            seen.extend(calls.map(|span| span.name.clone()));
        }
        Ok(Prices::of(&session.workspace)?.list(seen))
    }

    /// Replaces the workspace's prices, in the runs that are open too.
    pub async fn save_prices(&self, prices: Vec<Price>) -> Reply<()> {
        let (session, prices) = (self.session()?, Prices::from_list(prices)?);
        prices.save(&session.workspace)?;
        for follower in session.debugger.followers().await {
            follower.change(|timeline| timeline.price(prices.clone()));
        }
        Ok(())
    }
}
