//! Sets two runs side by side.

use std::collections::BTreeMap;

use serde::Serialize;
use specta::Type;
use specta_typescript::Number;

use super::difference::{Difference, differ, differences};
use super::divergence::Divergence;
use super::prices::{Prices, Usage};
use super::view::RunStatus;
use super::{Runs, Timeline, rounded};
use crate::Failure;

/// How two runs differ. In each [`Difference`], `before` is the first run's.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Comparison {
    /// Where they first part; `None` if they did the same throughout.
    pub divergence: Option<Divergence>,
    /// The root graph's steps, side by side.
    pub path: Vec<StepPair>,
    /// How their inputs differ.
    pub input: Vec<Difference>,
    /// How their root states differ now.
    pub state: Vec<Difference>,
    /// How their outputs differ.
    pub output: Vec<Difference>,
    /// The first run's totals.
    pub a: Totals,
    /// The second's.
    pub b: Totals,
}

/// The steps with one number in two runs.
#[derive(Clone, Debug, Default, Serialize, Type)]
pub struct StepPair {
    /// Their number.
    pub number: u32,
    /// The first run's, if it got that far.
    pub a: Option<StepNodes>,
    /// The second's.
    pub b: Option<StepNodes>,
    /// Whether the same nodes ran in both.
    pub same: bool,
}

/// What ran in a step.
#[derive(Clone, Debug, Serialize, Type)]
pub struct StepNodes {
    /// The step's id.
    pub step: u32,
    /// The nodes, sorted.
    pub nodes: Vec<String>,
}

/// What a run took. A fork counts from where it was forked.
#[derive(Clone, Debug, Serialize, Type)]
pub struct Totals {
    /// Where it stands.
    pub status: RunStatus,
    /// How long it has worked, leaving out pauses.
    #[specta(type = Number)]
    pub duration_ms: f64,
    /// Its tokens and their cost.
    pub usage: Usage,
}

impl Runs {
    /// Compares two of its runs.
    pub async fn compare(&self, ids: [&str; 2], prices: &Prices) -> Result<Comparison, Failure> {
        let mut runs = [self.timeline(ids[0]).await?, self.timeline(ids[1]).await?];
        runs.iter_mut().for_each(|run| run.price(prices.clone()));
        let [a, b] = &runs;
        let states = [self.state(ids[0]).await?, self.state(ids[1]).await?];
        Ok(Comparison {
            divergence: self.divergence(a, b).await?,
            path: paths(a, b),
            input: differ(a.input(), b.input()),
            state: differences(Some(&states[0]), Some(&states[1])),
            output: differ(a.output(), b.output()),
            a: a.totals(),
            b: b.totals(),
        })
    }
}

fn paths(a: &Timeline, b: &Timeline) -> Vec<StepPair> {
    let mut pairs: BTreeMap<u32, [Option<StepNodes>; 2]> = BTreeMap::new();
    for (side, run) in [a, b].into_iter().enumerate() {
        for step in run.steps().iter().filter(|step| step.graph.is_empty() && step.number > 0) {
            let mut nodes = step.nodes.clone();
            nodes.sort_unstable();
            pairs.entry(step.number).or_default()[side] = Some(StepNodes { step: step.id, nodes });
        }
    }
    let pair = |(number, [a, b]): (u32, [Option<StepNodes>; 2])| {
        let same = a.as_ref().map(|it| &it.nodes) == b.as_ref().map(|it| &it.nodes);
        StepPair { number, a, b, same }
    };
    pairs.into_iter().map(pair).collect()
}

impl Timeline {
    fn totals(&self) -> Totals {
        let duration_ms = rounded(self.worked_ms);
        Totals { status: self.summary.status, duration_ms, usage: self.trace.usage() }
    }
}
