//! The two lists of fields that the mapping editor joins.

use serde::{Deserialize, Serialize};
use specta::Type;
use superstep_core::schema::{Schema, closest};

use crate::model::Graph;
use crate::{Bundle, Mapping};

/// A type may contain itself, so its fields are listed only so far.
const DEEPEST: u32 = 4;
const MOST_ROWS: usize = 400;

/// What one edge can map.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct MappingFields {
    /// The source's output: the whole value, then its fields in tree order.
    pub source: Vec<FieldRow>,
    /// The same for the target's input.
    pub target: Vec<TargetRow>,
    /// A mapping that joins the fields whose names are alike.
    pub suggested: Vec<Mapping>,
}

/// A value, or a field at some depth of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct FieldRow {
    /// Its dotted path; empty for the whole value.
    pub path: String,
    /// The last part of that.
    pub name: String,
    /// How many parts that has.
    pub depth: u32,
    /// The label of its type.
    pub label: String,
    /// Whether the record around it must have it.
    pub required: bool,
}

/// A field that can be filled.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, Type)]
pub struct TargetRow {
    /// The field.
    pub field: FieldRow,
    /// The source's paths whose type fits.
    pub accepts: Vec<String>,
    /// The other node that fills it, or `static`.
    pub filled_by: Option<String>,
    /// Whether it has no fixed fields, so that any may be named under it.
    pub open: bool,
}

impl Bundle {
    /// What an edge of the root graph can map.
    pub fn mapping_fields(&self, from: &str, to: &str) -> MappingFields {
        let Some(graph) = self.root_graph() else { return MappingFields::default() };
        let (given, wanted) = (graph.sent_by(from), graph.demanded_by(to, self.graphs()));
        let (source, mut target) = (rows(&given), rows(&wanted));
        let fillers = fillers(graph, to);
        for (path, _) in &fillers {
            if let Some(schema) =
                wanted.at(path).ok().filter(|_| target.iter().all(|it| it.0.path != *path))
            {
                target.push((FieldRow::new(path, &schema, false), schema));
            }
        }
        let others = || fillers.iter().filter(|(_, filler)| *filler != from);
        let describe = |(field, schema): (FieldRow, Schema)| TargetRow {
            accepts: (source.iter().filter(|(_, given)| given.fits(&schema).is_ok()))
                .map(|(row, _)| row.path.clone())
                .collect(),
            filled_by: others().find(|(path, _)| *path == field.path).map(|it| it.1.to_owned()),
            open: schema.fields().is_empty() && schema.child("field").is_ok(),
            field,
        };
        let mut suggested = suggest(&given, &wanted);
        suggested.retain(|it| others().all(|(path, _)| *path != it.target));
        MappingFields {
            target: target.into_iter().map(describe).collect(),
            source: source.into_iter().map(|(row, _)| row).collect(),
            suggested,
        }
    }
}

/// The paths of a node's input that edges and constants fill, each with its source.
fn fillers<'a>(graph: &'a Graph, name: &str) -> Vec<(&'a str, &'a str)> {
    let edges = graph.edges.iter().map(|(_, edge)| edge).filter(|edge| edge.to == name);
    let mapped = edges.flat_map(|edge| edge.map.keys().map(|path| (&**path, &*edge.from)));
    let constants = graph.nodes.get(name).into_iter().flat_map(|node| node.common.constants.keys());
    mapped.chain(constants.map(|path| (&**path, "static"))).collect()
}

impl FieldRow {
    fn new(path: &str, schema: &Schema, required: bool) -> Self {
        Self {
            path: path.to_owned(),
            name: path.rsplit('.').next().unwrap_or_default().to_owned(),
            depth: path.split_terminator('.').count() as u32,
            label: schema.to_string(),
            required,
        }
    }
}

/// Shallow fields are found first, so that the limit cuts off only deep ones.
fn rows(whole: &Schema) -> Vec<(FieldRow, Schema)> {
    let mut found = vec![(Vec::new(), FieldRow::new("", whole, true), whole.clone())];
    let mut next = 0;
    while let Some((order, row, schema)) = found.get(next).cloned() {
        next += 1;
        if row.depth == DEEPEST || found.len() > MOST_ROWS {
            break;
        }
        let fields = indexmap::IndexMap::<_, _>::from_iter(schema.fields());
        for (index, (name, field)) in
            fields.into_iter().enumerate().filter(|(_, it)| !it.0.contains('.'))
        {
            let path =
                if row.path.is_empty() { name.into() } else { format!("{}.{name}", row.path) };
            let child = schema.child(name).unwrap_or_default();
            let order = [&order[..], &[index]].concat();
            found.push((order, FieldRow::new(&path, &child, field.required), child));
        }
    }
    found.sort_by(|a, b| a.0.cmp(&b.0));
    found.into_iter().map(|(_, row, schema)| (row, schema)).collect()
}

/// For each field of `wanted`, the field of `given` with that name or a near one, if its type fits.
pub(crate) fn suggest(given: &Schema, wanted: &Schema) -> Vec<Mapping> {
    let mut sources = rows(given);
    sources.sort_by_key(|(row, _)| row.depth);
    let fitting = |target: &Schema| {
        Vec::from_iter(sources.iter().filter(|(_, it)| it.fits(target).is_ok()).map(|(row, _)| row))
    };
    let pair =
        |target: &str, row: &FieldRow| Mapping { target: target.into(), source: row.path.clone() };
    let fields = wanted.fields();
    if fields.is_empty() {
        return match fitting(wanted)[..] {
            [only] if only.depth > 0 => vec![pair("", only)],
            _ => Vec::new(),
        };
    }
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let source_of = |name: &str| {
        let mut fitting = fitting(&wanted.child(name).ok()?);
        if let Some(same) = fitting.iter().find(|row| plain(&row.name) == plain(name)) {
            return Some(pair(name, same));
        }
        // A field that has a namesake in the target is not a guess for another.
        fitting.retain(|row| wanted.field(&row.name).is_none());
        let nearest = closest(name, fitting.iter().map(|row| row.name.as_str()));
        let is_only_need = wanted.required_fields() == [name] && given.fields().is_empty();
        let found = fitting.iter().find(|row| Some(&*row.name) == nearest || is_only_need)?;
        Some(pair(name, found))
    };
    let names = indexmap::IndexSet::<_>::from_iter(fields.iter().map(|(name, _)| *name));
    names.into_iter().filter_map(source_of).collect()
}
