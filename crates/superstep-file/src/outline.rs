//! What the canvas and the inspector show of a graph.

mod agents;
mod notes;
mod streams;

use serde::{Deserialize, Serialize};
use specta::Type;
use specta_typescript::Number;
use superstep_core::Json;
use superstep_graph::Effect;

pub use self::agents::{AgentDrawing, Attached, Attachment, AttachmentRole};
pub use self::notes::{OutlineNote, Size};
pub use self::streams::{Delivery, WireStream};
use crate::bundle::relative_to;
use crate::model::{self, END, Graph, Graphs, Node, START};
use crate::text::Text;
use crate::{Branch, EdgeEnds, JsonText, Mode, Only, form, kinds};

/// A graph with its types worked out, ready to draw.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, Type)]
pub struct Outline {
    /// The graph's name.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// How its nodes are scheduled.
    pub mode: Mode,
    /// Pregel's step limit, if the file sets one.
    pub max_steps: Option<u32>,
    /// What it takes.
    pub input: Port,
    /// What it gives.
    pub output: Port,
    /// The type of its state.
    pub state: Port,
    /// The state that a run starts with.
    pub initial_state: Option<JsonText>,
    /// The file's own types.
    pub types: Vec<NamedType>,
    /// What a type reference may name; `[]` after one makes it a list.
    pub type_names: Vec<String>,
    /// Inputs to try.
    pub samples: Vec<Sample>,
    /// The nodes to pause before.
    pub interrupt_before: Vec<String>,
    /// The nodes to pause after.
    pub interrupt_after: Vec<String>,
    /// Where `start` is drawn.
    pub start: Option<Position>,
    /// Where `end` is drawn.
    pub end: Option<Position>,
    /// The nodes, in file order.
    pub nodes: Vec<OutlineNode>,
    /// The edges.
    pub edges: Vec<OutlineEdge>,
    /// The edges that are taken when their source fails. They are not in `edges`.
    pub error_edges: Vec<EdgeEnds>,
    /// The branches.
    pub branches: Vec<Branch>,
    /// The edges and arms whose source streams. Any other carries one value.
    pub streams: Vec<WireStream>,
    /// The notes.
    pub notes: Vec<OutlineNote>,
    /// The inside of each agent, at any depth.
    pub agents: Vec<AgentDrawing>,
}

/// The type of a graph's input, output or state.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Port {
    /// A short name, such as `Order[]`.
    pub label: String,
    /// Its self-contained JSON Schema.
    pub schema: JsonText,
    /// The type reference as written; none if it was inferred.
    pub declared: Option<String>,
}

/// A type that the file defines.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct NamedType {
    /// Its name.
    pub name: String,
    /// Its JSON Schema, as written.
    pub schema: JsonText,
}

/// An input to try.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Sample {
    /// Its name.
    pub name: String,
    /// The input.
    pub input: JsonText,
}

/// A point on the canvas.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct Position {
    /// From the left.
    #[specta(type = Number)]
    pub x: f64,
    /// From the top.
    #[specta(type = Number)]
    pub y: f64,
}

/// A node's card.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Type)]
pub struct OutlineNode {
    /// Its name.
    pub name: String,
    /// Its kind.
    pub kind: String,
    /// What it does, in one line.
    pub summary: String,
    /// What it is for.
    pub description: Option<String>,
    /// The label of the type that it takes.
    pub input: String,
    /// The label of the type that it gives.
    pub output: String,
    /// Where it is drawn; none if it is placed automatically.
    pub position: Option<Position>,
    /// Its fields other than `kind`, with long text as one string.
    pub config: JsonText,
    /// What repeating it would do.
    #[specta(type = EffectName)]
    pub effect: Effect,
    /// The graphs that it runs.
    pub graphs: Vec<UsedGraph>,
    /// Its tools and sub-agents, if its kind can have any.
    pub attached: Option<Attached>,
}

/// The engine's [`Effect`], described for TypeScript.
#[derive(Serialize, Deserialize, Type)]
#[serde(rename_all = "snake_case")]
enum EffectName {
    None,
    Idempotent,
    Once,
}

/// A graph that a node runs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct UsedGraph {
    /// The tool that runs it; none for a `subgraph` or `each` node.
    pub tool: Option<String>,
    /// Its file, as the bundle names it.
    pub file: String,
}

/// An edge.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct OutlineEdge {
    /// The source node.
    pub from: String,
    /// The target node.
    pub to: String,
    /// Set if it carries only data or only control.
    pub only: Option<Only>,
    /// The fields that it maps; empty for the whole value.
    pub map: Vec<Mapping>,
}

/// One field that an edge fills. Paths are dotted, and `""` is the whole value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct Mapping {
    /// The path in the target's input.
    pub target: String,
    /// The path in the source's output.
    pub source: String,
}

impl Outline {
    pub(crate) fn of(graph: &Graph, graphs: &Graphs, json: &Json) -> Self {
        let edge = |(_, edge): &(usize, model::Edge)| OutlineEdge {
            from: edge.from.clone(),
            to: edge.to.clone(),
            only: edge.only,
            map: edge
                .map
                .clone()
                .into_iter()
                .map(|(target, source)| Mapping { target, source })
                .collect(),
        };
        let ends = |(_, edge): &(usize, model::Edge)| EdgeEnds {
            from: edge.from.clone(),
            to: edge.to.clone(),
        };
        let named = |(name, schema): (&String, &Json)| NamedType {
            name: name.clone(),
            schema: schema.into(),
        };
        let sample =
            |(name, input): (&String, &Json)| Sample { name: name.clone(), input: input.into() };
        Self {
            name: graph.name.clone(),
            description: graph.description.clone(),
            mode: graph.mode,
            max_steps: graph.max_steps,
            input: (&graph.input).into(),
            output: (&graph.output).into(),
            state: (&graph.state).into(),
            initial_state: json["state"].get("initial").map(JsonText::from),
            types: graph.declared_types.iter().map(named).collect(),
            type_names: graph.types.names().map(str::to_owned).collect(),
            samples: graph.samples.iter().map(sample).collect(),
            interrupt_before: graph.interrupt_before.clone(),
            interrupt_after: graph.interrupt_after.clone(),
            start: position(graph, START),
            end: position(graph, END),
            nodes: graph
                .nodes
                .values()
                .map(|node| card(graph, node, &json["nodes"][&node.name]))
                .collect(),
            edges: graph.edges.iter().map(edge).collect(),
            error_edges: graph.error_edges.iter().map(ends).collect(),
            branches: graph.branches.clone(),
            streams: streams::of(graph, graphs),
            notes: notes::of(graph),
            agents: agents::drawings(graph, json),
        }
    }
}

fn position(graph: &Graph, name: &str) -> Option<Position> {
    graph.layout.get(name).map(|&[x, y]| Position { x, y })
}

fn card(graph: &Graph, node: &Node, json: &Json) -> OutlineNode {
    let mut config = json.clone();
    join_lines(&mut config, kinds::form_of(&node.kind).unwrap_or(&Json::Null));
    let mut config = if let Json::Object(fields) = config { fields } else { Default::default() };
    config.shift_remove("kind");
    let used = |used: kinds::GraphUse<'_>| UsedGraph {
        tool: used.tool.map(str::to_owned),
        file: relative_to(&graph.file, used.path),
    };
    OutlineNode {
        name: node.name.clone(),
        kind: node.kind.clone(),
        summary: node.summary(),
        description: node.common.description.as_deref().map(str::to_owned),
        input: node.receives().to_string(),
        output: node.sends().to_string(),
        position: position(graph, &node.name),
        config: (&Json::Object(config)).into(),
        effect: node.effect(),
        graphs: node.graph_uses().into_iter().map(used).collect(),
        attached: agents::attached(&graph.file, node, json),
    }
}

fn join_lines(value: &mut Json, form: &Json) {
    match Text::from_json(value).filter(|_| form["x-multiline"] == true) {
        Some(text) => *value = text.to_string().into(),
        None => form::for_each_part(value, form, join_lines),
    }
}

impl From<&model::Port> for Port {
    fn from(port: &model::Port) -> Self {
        Self {
            label: port.schema.to_string(),
            schema: port.schema.json().into(),
            declared: port.declared.clone(),
        }
    }
}

impl Default for Port {
    fn default() -> Self {
        (&model::Port::default()).into()
    }
}
