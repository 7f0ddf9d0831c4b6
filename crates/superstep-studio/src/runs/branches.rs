//! Explains what a branch chose. The choice is the recorded one; the values are read again.

use serde::Serialize;
use specta::Type;
use superstep_connect::Expr;
use superstep_file::{Branch, JsonText};
use superstep_graph::BranchShape;

use super::Timeline;
use super::replay::Replay;
use super::variables::{Variables, reads_node};

/// What one branch did.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct BranchView {
    /// The node that it follows.
    pub from: String,
    /// Its cases in order, and last its `else`.
    pub cases: Vec<BranchCase>,
}

/// What became of one case of a branch.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct BranchCase {
    /// Its condition: `None` for `else`, and empty if it is written in Rust.
    pub when: Option<String>,
    /// Where it leads.
    pub to: String,
    /// Whether it was taken.
    pub outcome: CaseOutcome,
    /// What its condition read.
    pub values: Vec<Reading>,
}

/// Whether a case was taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Type)]
#[serde(rename_all = "snake_case")]
pub enum CaseOutcome {
    /// It was.
    Taken,
    /// Its condition did not hold.
    False,
    /// An earlier case was taken first.
    Untried,
}

/// A value that a condition read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Type)]
pub struct Reading {
    /// Its dotted path, such as `state.risk.score`.
    pub name: String,
    /// The value; `None` if it was undefined.
    pub value: Option<JsonText>,
}

impl Timeline {
    pub(super) fn branches(&self, replay: &Replay) -> Vec<BranchView> {
        let instance = &self.steps.instances[replay.position.instance];
        let shape = replay.definition.shape_of(instance);
        let file = replay.definition.graph(&instance.place.graph, replay.position.from + 1);
        let mut views = Vec::new();
        for choice in &replay.choices {
            for settled in &choice.nodes {
                let (node, chosen) = (&settled.node, &*settled.chosen);
                let Some(file) = file else {
                    let own =
                        shape.iter().flat_map(|it| &it.branches).filter(|it| it.from == *node);
                    views.extend(own.map(|branch| outline(branch, chosen)));
                    continue;
                };
                let visit = instance.address.node(node, choice.graph.next_visit(node) - 1);
                let seen = Variables::of(&choice.graph, self).with_visit(&visit, self);
                let own = file.branches.iter().filter(|branch| branch.from == *node);
                for (branch, results) in own.zip(&settled.cases) {
                    let conditions: Vec<_> =
                        branch.cases.iter().map(|case| Expr::new(&case.when).ok()).collect();
                    let wanted =
                        |node: &str| conditions.iter().flatten().any(|it| reads_node(it, node));
                    let seen = seen.clone().with_outputs(&choice.earlier_outputs, wanted);
                    views.push(explain(branch, &conditions, results, &seen));
                }
            }
        }
        views
    }
}

fn explain(
    branch: &Branch,
    conditions: &[Option<Expr>],
    results: &[bool],
    seen: &Variables,
) -> BranchView {
    let mut cases = Vec::new();
    for (index, (case, condition)) in branch.cases.iter().zip(conditions).enumerate() {
        let outcome = match results.get(index) {
            Some(true) => CaseOutcome::Taken,
            Some(false) => CaseOutcome::False,
            None => CaseOutcome::Untried,
        };
        let tried = condition.iter().filter(|_| outcome != CaseOutcome::Untried);
        let values = tried.flat_map(|it| it.reads().paths()).map(|path| Reading {
            name: path.join("."),
            value: seen.read(path).as_ref().map(Into::into),
        });
        let (when, to) = (Some(case.when.clone()), case.to.clone());
        cases.push(BranchCase { when, to, outcome, values: values.collect() });
    }
    let outcome = if results.contains(&true) { CaseOutcome::Untried } else { CaseOutcome::Taken };
    let otherwise = branch.otherwise.clone();
    cases.extend(otherwise.map(|to| BranchCase { when: None, to, outcome, values: Vec::new() }));
    BranchView { from: branch.from.clone(), cases }
}

/// A branch written in Rust, of which only the targets are known.
fn outline(branch: &BranchShape, chosen: &[String]) -> BranchView {
    let cases = branch.targets.iter().map(|to| BranchCase {
        when: Some(String::new()),
        to: to.clone(),
        outcome: if chosen.contains(to) { CaseOutcome::Taken } else { CaseOutcome::False },
        values: Vec::new(),
    });
    BranchView { from: branch.from.clone(), cases: cases.collect() }
}
