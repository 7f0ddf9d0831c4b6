//! Checks that each node's input can be put together from its edges, mappings and constants.

use petgraph::algo::dominators::{Dominators, simple_fast};
use petgraph::graphmap::DiGraphMap;
use superstep_core::schema::{Schema, Type};

use super::draft::START_INDEX;
use super::{Carries, Plan, PlanNode, Problem, Source};

pub(super) fn check(plan: &Plan, problems: &mut Vec<Problem>) {
    let mut certainty = None;
    for (index, node) in plan.nodes.iter().enumerate() {
        if node.spec.names_sources
            && (node.mapped || node.can_recover() || node.hooks.rewrite_input())
        {
            let message = "a fan-in takes its sources' streams as they are: no mappings, retry, error edge or handler before it";
            problems.push(Problem::error(message).on_node(&node.key));
        }
        if node.spec.joins || node.spec.names_sources {
            continue;
        }
        if node.mapped {
            let certainty = certainty.get_or_insert_with(|| Certainty::new(plan));
            check_mapped(plan, index, certainty, problems);
        } else if node.inputs.len() > 1 && node.spec.merge.is_none() {
            check_fan_in(plan, index, problems);
        }
    }
}

/// A path in a node's input, and the node that fills it; `None` for a constant.
struct Filled<'a> {
    path: &'a str,
    source: Option<usize>,
}

fn check_mapped(plan: &Plan, index: usize, certainty: &Certainty, problems: &mut Vec<Problem>) {
    let node = &plan.nodes[index];
    let target = &node.spec.input.schema;
    let mut report = |filled: &Filled<'_>, message: String| {
        let problem = Problem::error(message).on_node(&node.key).on_field(filled.path);
        problems.push(match filled.source {
            Some(source) => problem.on_edge(&plan.nodes[source].key, &node.key),
            None => problem,
        });
    };
    let mut filled = Vec::new();
    for input in &node.inputs {
        let source = Some(input.source);
        // A failure comes in place of the mapped fields, not beside them.
        if plan.nodes[input.source].links.iter().any(|link| link.target == index && link.on_error) {
            continue;
        }
        if input.mappings.is_empty() {
            filled.push(Filled { path: "", source });
        }
        for mapping in &input.mappings {
            let here = Filled { path: &mapping.to, source };
            if let Err(why) =
                fit(&plan.nodes[input.source].spec.output, &mapping.from, target, &mapping.to)
            {
                report(&here, why);
            }
            filled.push(here);
        }
    }
    for (path, value) in &node.statics {
        let here = Filled { path, source: None };
        if let Err(mismatch) = target.at(path).and_then(|field| field.accept(value.clone())) {
            report(&here, format!("the constant for {}: {mismatch}", describe(path)));
        }
        filled.push(here);
    }
    // In Pregel, edges may be alternatives that never arrive together, as around a loop.
    let together = |a: &Filled<'_>, b: &Filled<'_>| match (a.source, b.source) {
        (Some(a), Some(b)) => {
            a == b || (plan.is_dag() && certainty.either_sends(plan, index, [a, b]))
        }
        _ => true,
    };
    for (position, later) in filled.iter().enumerate() {
        let clash =
            |earlier: &&Filled<'_>| overlaps(earlier.path, later.path) && together(earlier, later);
        if let Some(earlier) = filled[..position].iter().find(clash) {
            let (first, second) = (describe(earlier.path), describe(later.path));
            let overlap = if first == second {
                "is filled twice".into()
            } else {
                format!("overlaps {first}")
            };
            report(later, format!("{second} {overlap}"));
        }
    }
    let paths = |keep: &dyn Fn(&Filled<'_>) -> bool| -> Vec<&str> {
        filled.iter().filter(|filled| keep(filled)).map(|filled| filled.path).collect()
    };
    let unmapped = target.unfilled(&paths(&|_| true));
    for path in &unmapped {
        report(
            &Filled { path, source: None },
            format!("nothing fills the required field `{path}`"),
        );
    }
    if plan.is_dag() {
        // A field that several sources may fill is left to the run, as one of them may be sure to.
        let shared = |a: &Filled<'_>| {
            filled.iter().any(|b| b.source != a.source && overlaps(a.path, b.path))
        };
        let sure = |a: &Filled<'_>| {
            a.source.is_none_or(|source| certainty.sends(plan, source, index)) || shared(a)
        };
        for path in target.unfilled(&paths(&sure)).iter().filter(|path| !unmapped.contains(path)) {
            let source = filled
                .iter()
                .find(|filled| overlaps(filled.path, path))
                .and_then(|filled| filled.source);
            let advice = "make it optional or give it a default";
            report(
                &Filled { path, source },
                format!("`{path}` comes from a node that may be skipped; {advice}"),
            );
        }
    }
}

fn fit(source: &Schema, from: &Source, target: &Schema, to: &str) -> Result<(), String> {
    let wanted = target.at(to).map_err(|mismatch| format!("the target: {mismatch}"))?;
    let Source::Path { path, .. } = from else { return Ok(()) };
    let given = source.at(path).map_err(|mismatch| format!("the source: {mismatch}"))?;
    let fits = given.fits(&wanted).map(|_| ());
    fits.map_err(|mismatch| format!("{} does not fit {}: {mismatch}", describe(path), describe(to)))
}

fn overlaps(a: &str, b: &str) -> bool {
    let within = |outer: &str, inner: &str| {
        outer.is_empty()
            || inner
                .strip_prefix(outer)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
    };
    within(a, b) || within(b, a)
}

fn describe(path: &str) -> String {
    if path.is_empty() { "the whole value".into() } else { format!("`{path}`") }
}

/// Rejects a fan-in that is sure to happen and sure to fail.
fn check_fan_in(plan: &Plan, index: usize, problems: &mut Vec<Problem>) {
    let node = &plan.nodes[index];
    let always = |source: &&PlanNode| {
        source.links.iter().any(|link| link.target == index && source.always(link.data))
    };
    // Sources that hang off one node by plain edges alone always finish in the same step.
    let parent = |source: &PlanNode| match source.inputs.as_slice() {
        [only] => Some(only.source).filter(|parent| {
            plan.nodes[*parent].branches.is_empty() && !plan.nodes[*parent].diverts
        }),
        _ => None,
    };
    let sources = node.inputs.iter().map(|input| &plan.nodes[input.source]).filter(always);
    let mut groups = std::collections::BTreeMap::<usize, Vec<&PlanNode>>::new();
    for source in sources.filter(|source| source.reachable) {
        if let Some(parent) = parent(source) {
            groups.entry(parent).or_default().push(source);
        }
    }
    for group in groups.values().filter(|group| group.len() > 1) {
        let mut owners = std::collections::HashMap::new();
        let clash = group.iter().find_map(|source| match source.spec.output.shape() {
            Type::String | Type::Integer | Type::Number | Type::Boolean | Type::List(_) => {
                Some(format!(
                    "`{}` gives {}, and only maps and records merge",
                    source.key, source.spec.output
                ))
            }
            _ => source.spec.output.required_fields().into_iter().find_map(|field| {
                let other = owners.insert(field, &source.key)?;
                Some(format!("`{other}` and `{}` both give the key `{field}`", source.key))
            }),
        });
        if let Some(why) = clash {
            let message = format!(
                "its inputs arrive together and cannot be merged: {why}; use a join or output keys"
            );
            problems.push(Problem::error(message).on_node(&node.key));
        }
    }
}

/// Knows, for a DAG, whether one node must have run if another does.
struct Certainty {
    dominators: Dominators<usize>,
}

impl Certainty {
    fn new(plan: &Plan) -> Self {
        let mut control = DiGraphMap::<usize, (), std::hash::RandomState>::default();
        control.add_node(START_INDEX);
        for (index, node) in plan.nodes.iter().enumerate() {
            for link in node.links.iter().filter(|link| {
                link.on_error || activates(plan, link.target, link.control) != Carries::Never
            }) {
                control.add_edge(index, link.target, ());
            }
        }
        Self { dominators: simple_fast(&control, START_INDEX) }
    }

    /// Whether `source` is sure to have sent to `target` whenever `target` runs.
    fn sends(&self, plan: &Plan, source: usize, target: usize) -> bool {
        let link = plan.nodes[source].links.iter().find(|link| link.target == target);
        if self.dominators.immediate_dominator(target) == Some(source)
            && plan.nodes[target].predecessors == 1
        {
            return true;
        }
        if link.is_none_or(|link| !plan.nodes[source].always(link.data)) {
            return false;
        }
        // Whatever a dominator starts without a branch in between runs too.
        let mut sure: Vec<usize> =
            self.dominators.strict_dominators(target).into_iter().flatten().collect();
        let mut seen: std::collections::HashSet<usize> = sure.iter().copied().collect();
        while let Some(index) = sure.pop() {
            let node = &plan.nodes[index];
            let started = node
                .links
                .iter()
                .filter(|link| node.always(activates(plan, link.target, link.control)));
            let started = started.map(|link| link.target).chain(self.rejoined(plan, index));
            sure.extend(started.filter(|next| seen.insert(*next)));
        }
        seen.contains(&source)
    }

    /// The nodes that run whichever way an exhaustive branch of `index` goes.
    fn rejoined(&self, plan: &Plan, index: usize) -> Vec<usize> {
        let plainly_after = |first: usize| {
            let (mut found, mut next) = (std::collections::HashSet::from([first]), vec![first]);
            while let Some(node) = next.pop() {
                let plain = plan.nodes[node]
                    .links
                    .iter()
                    .filter(|link| plan.nodes[node].always(link.control));
                next.extend(plain.map(|link| link.target).filter(|target| found.insert(*target)));
            }
            found
        };
        let exhaustive = plan.nodes[index].branches.iter().filter(|branch| {
            !plan.nodes[index].diverts
                && matches!(branch.decide, super::Decide::Cases { otherwise: Some(_), .. })
        });
        let common = exhaustive.filter_map(|branch| {
            branch.targets.iter().map(|target| plainly_after(*target)).reduce(|a, b| &a & &b)
        });
        common.flatten().collect()
    }

    fn either_sends(&self, plan: &Plan, target: usize, sources: [usize; 2]) -> bool {
        sources.into_iter().any(|source| self.sends(plan, source, target))
    }
}

/// A node that no control link enters is started by its data.
fn activates(plan: &Plan, target: usize, control: Carries) -> Carries {
    if plan.nodes[target].controlled { control } else { Carries::Always }
}
