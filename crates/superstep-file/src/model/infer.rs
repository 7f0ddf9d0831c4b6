//! Works out the types that a file leaves out, from `start` forwards.

use std::collections::{BTreeMap, HashMap, HashSet};

use indexmap::IndexMap;
use petgraph::graphmap::DiGraphMap;
use petgraph::visit::DfsPostOrder;
use superstep_core::Json;
use superstep_core::schema::{Schema, Type, Types};

use super::{END, Graph, Graphs, Link, Mode, Node, Route, START};
use crate::kinds::{Arrival, Surroundings};

/// Inferred records may nest this deep; a longer path is `any` from there down.
const DEEPEST_PATH: usize = 16;

/// Fills in every undeclared port. `graphs` holds the graphs that this one uses.
pub(crate) fn infer(graph: &mut Graph, graphs: &Graphs) {
    if graph.input.declared.is_none() {
        graph.input.schema = input_from_first_nodes(graph, graphs).unwrap_or_default();
    }
    let (mut ports, output) = Inference::new(graph, graphs).run();
    let around = Surroundings { graph, graphs };
    let inner = graph.nodes.values().flat_map(|node| node.with_inline().skip(1));
    // A call's arguments have been checked against the node's input type before it runs.
    let inner = inner
        .map(|node| Ports::of(node, needed_by(node, graph, graphs).unwrap_or_default(), &around));
    let mut inner = Vec::from_iter(inner).into_iter();
    for (name, node) in &mut graph.nodes {
        apply_within(node, &mut inner);
        if let Some(inferred) = ports.remove(name) {
            inferred.apply(node);
        }
    }
    let wanted =
        graph.output.declared.as_ref().map_or(output.clone(), |_| graph.output.schema.clone());
    graph.output.arrives_as(output, wanted);
    graph.input.arrives_as(Schema::any(), graph.input.schema.clone());
}

/// `ports` come in the order of [`Node::with_inline`].
fn apply_within(node: &mut Node, ports: &mut impl Iterator<Item = Ports>) {
    for inner in node.inline.values_mut().chain(node.agents.values_mut()) {
        ports.next().into_iter().for_each(|ports| ports.apply(inner));
        apply_within(inner, ports);
    }
}

/// The one type that all first nodes take, provided that nothing else looks at the input.
fn input_from_first_nodes(graph: &Graph, graphs: &Graphs) -> Option<Schema> {
    if graph.sources.iter().any(|source| source.owner == START || source.reads.uses(START)) {
        return None;
    }
    let links = graph.links();
    let mut needs =
        links.iter().filter(|link| link.from == START && link.carries_data).map(|first| {
            let node = graph.nodes.get(first.to)?;
            let alone =
                links.iter().filter(|link| link.to == first.to && link.carries_data).count() == 1;
            let whole = first.map.is_none()
                && node.common.input_key.is_none()
                && node.common.constants.is_empty();
            needed_by(node, graph, graphs).filter(|_| alone && whole && !node.joins())
        });
    let first = needs.next()??;
    needs.all(|other| other.as_ref() == Some(&first)).then_some(first)
}

/// The input type that a node has whatever it is connected to.
pub(crate) fn needed_by(node: &Node, graph: &Graph, graphs: &Graphs) -> Option<Schema> {
    match node.input.declared {
        Some(_) => Some(node.input.schema.clone()),
        None => node.behaviour.as_ref()?.takes(&Surroundings { graph, graphs }),
    }
}

#[derive(Clone, Default, PartialEq)]
struct Ports {
    delivered: Schema,
    input: Schema,
    given: Schema,
    output: Schema,
}

impl Ports {
    fn of(node: &Node, delivered: Schema, around: &Surroundings<'_>) -> Self {
        let input = needed_by(node, around.graph, around.graphs).unwrap_or(delivered.clone());
        let declared = node.output.declared.as_ref().map(|_| &node.output.schema);
        let arrival = Arrival { input: &input, declared };
        let given =
            node.behaviour.as_ref().map(|kind| kind.gives(&arrival, around)).unwrap_or_default();
        Self { delivered, output: declared.unwrap_or(&given).clone(), given, input }
    }

    fn apply(self, node: &mut Node) {
        node.input.arrives_as(self.delivered, self.input);
        node.output.arrives_as(self.given, self.output);
    }
}

struct Inference<'a> {
    around: Surroundings<'a>,
    order: Vec<&'a Node>,
    incoming: HashMap<&'a str, Vec<Link<'a>>>,
    /// The nodes that a link without data can start.
    ordered: HashSet<&'a str>,
    /// What each node visited so far sends.
    sent: HashMap<&'a str, Schema>,
}

impl<'a> Inference<'a> {
    fn new(graph: &'a Graph, graphs: &'a Graphs) -> Self {
        let mut flow = DiGraphMap::<&str, ()>::new();
        let mut incoming: HashMap<_, Vec<_>> = HashMap::new();
        let (with_data, without): (Vec<_>, Vec<_>) =
            graph.links().into_iter().partition(|link| link.carries_data);
        let ordered = without.iter().map(|link| link.to).collect();
        for link in with_data {
            flow.add_edge(link.from, link.to, ());
            incoming.entry(link.to).or_default().push(link);
        }
        // Reverse postorder puts every source before its targets, except round a loop.
        let mut search = DfsPostOrder::empty(&flow);
        let mut order = Vec::new();
        for root in [START].into_iter().chain(graph.nodes.keys().map(String::as_str)) {
            search.move_to(root);
            order.extend(
                std::iter::from_fn(|| search.next(&flow)).filter_map(|name| graph.nodes.get(name)),
            );
        }
        order.reverse();
        let sent = HashMap::from([(START, graph.input.schema.clone())]);
        Self { around: Surroundings { graph, graphs }, order, incoming, ordered, sent }
    }

    fn run(mut self) -> (HashMap<String, Ports>, Schema) {
        let mut ports: HashMap<String, Ports> = HashMap::new();
        let mut widened = HashSet::new();
        let mut changed = true;
        while changed {
            changed = false;
            for node in self.order.clone() {
                let mut next = self.ports_of(node, widened.contains(&node.name));
                match ports.get(&node.name) {
                    Some(before) if *before == next => continue,
                    // A loop brought back another type. Giving up on this input ends the search.
                    Some(_) if widened.insert(&node.name) => next = self.ports_of(node, true),
                    _ => {}
                }
                let key = node.common.output_key.as_deref();
                self.sent.insert(
                    &node.name,
                    key.map_or(next.output.clone(), |key| {
                        shallow_record([(key, &next.output, true)])
                    }),
                );
                ports.insert(node.name.clone(), next);
                changed = true;
            }
        }
        (ports, self.delivered(END, &BTreeMap::new()))
    }

    fn ports_of(&self, node: &Node, widened: bool) -> Ports {
        let whole = match node.joins() {
            _ if widened => Schema::any(),
            true => self.joined(&node.name),
            false => self.delivered(&node.name, &node.common.constants),
        };
        let delivered =
            node.common.input_key.as_ref().map_or(whole.clone(), |key| field_of(&whole, key));
        Ports::of(node, delivered, &self.around)
    }

    fn links_into(&self, name: &str) -> &[Link<'a>] {
        self.incoming.get(name).map_or(&[], Vec::as_slice)
    }

    /// What a join receives: each source's value under its name. A DAG leaves out skipped sources.
    fn joined(&self, name: &str) -> Schema {
        let all_arrive = self.around.graph.mode == Mode::Pregel;
        let mut sources: IndexMap<&str, Schema> = IndexMap::new();
        for link in self.links_into(name) {
            let arriving = || self.paths_filled(link).map(|filled| assemble(&filled, 0));
            let known = sources.entry(link.from).or_insert_with(|| arriving().unwrap_or_default());
            // A source's output and its failure arrive under the same name.
            if link.route == Route::Error && *known != Types::failure() {
                *known = Schema::any();
            }
        }
        shallow_record(sources.iter().map(|(name, schema)| (*name, schema, all_arrive)))
    }

    fn paths_filled<'l>(&self, link: &Link<'l>) -> Option<Vec<Filled<'l>>> {
        if link.route == Route::Error {
            return Some(vec![Filled { path: "", schema: Types::failure() }]);
        }
        let source = self.sent.get(link.from)?;
        let Some(map) = link.map else {
            return Some(vec![Filled { path: "", schema: source.clone() }]);
        };
        let filled =
            |(path, from): (&'l String, &String)| Filled { path, schema: field_of(source, from) };
        Some(map.iter().map(filled).collect())
    }

    /// What a node's links and constants deliver together.
    fn delivered(&self, name: &str, constants: &BTreeMap<String, Json>) -> Schema {
        let links = self.links_into(name);
        let mut filled: Vec<_> =
            links.iter().filter_map(|link| self.paths_filled(link)).flatten().collect();
        filled.extend(constants.iter().map(|(path, value)| Filled {
            path,
            schema: scalar_type(value, &self.around.graph.types),
        }));
        let may_get_nothing =
            self.ordered.contains(name) && filled.iter().any(|part| part.path.is_empty());
        if may_get_nothing { Schema::any() } else { assemble(&filled, 0) }
    }
}

/// A path of a node's input, and the type of what fills it.
struct Filled<'a> {
    path: &'a str,
    schema: Schema,
}

fn assemble(filled: &[Filled<'_>], depth: usize) -> Schema {
    if let Some(whole) = filled.iter().find(|part| part.path.is_empty()) {
        let agreed = filled.iter().all(|part| part.path.is_empty() && part.schema == whole.schema);
        return if agreed { whole.schema.clone() } else { Schema::any() };
    }
    if filled.is_empty() || depth == DEEPEST_PATH {
        return Schema::any();
    }
    let mut fields: IndexMap<&str, Vec<Filled<'_>>> = IndexMap::new();
    for part in filled {
        let (field, path) = part.path.split_once('.').unwrap_or((part.path, ""));
        fields.entry(field).or_default().push(Filled { path, schema: part.schema.clone() });
    }
    let fields: Vec<_> =
        fields.iter().map(|(name, parts)| (*name, assemble(parts, depth + 1))).collect();
    // A source may be skipped, or lack a field that is optional there.
    shallow_record(fields.iter().map(|(name, schema)| (*name, schema, false)))
}

/// A record, or `any` where wrapping node after node would make it unreasonably large.
fn shallow_record<'a>(fields: impl IntoIterator<Item = (&'a str, &'a Schema, bool)>) -> Schema {
    const MOST_PARTS: usize = 2000;
    fn size(ty: &Type, depth: usize) -> usize {
        match ty {
            _ if depth > DEEPEST_PATH => MOST_PARTS,
            Type::Record(record) => {
                1 + record.fields.values().map(|field| size(&field.ty, depth + 1)).sum::<usize>()
            }
            _ => 1,
        }
    }
    Some(Schema::record(fields))
        .filter(|record| size(record.ty(), 0) < MOST_PARTS)
        .unwrap_or_default()
}

/// A path that does not exist is reported by the checks, not here.
fn field_of(schema: &Schema, path: &str) -> Schema {
    schema.at(path).unwrap_or_default()
}

fn scalar_type(value: &Json, types: &Types) -> Schema {
    let name = match value {
        Json::String(_) => "string",
        Json::Bool(_) => "boolean",
        Json::Number(number) if number.is_i64() => "integer",
        Json::Number(_) => "number",
        _ => "any",
    };
    types.get(name).unwrap_or_default()
}
