//! What all the files of one exported crate share: names, types and the files beside the code.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use superstep_core::Json;
use superstep_core::schema::{Schema, Type};
use superstep_file::model::{END, Graph, Graphs, Node};

use crate::names::Namespace;
use crate::source::SourceFile;
use crate::types::{RustTypes, Ty, json_literal};
use crate::{Untranslated, imports};

pub(crate) struct Project<'a> {
    pub(crate) graphs: &'a Graphs,
    pub(crate) types: RustTypes,
    /// Each graph's module, by file.
    pub(crate) modules: HashMap<&'a str, Ident>,
    /// The files that code includes, by path under `src`.
    pub(crate) included: BTreeMap<String, String>,
    /// The files that start off the `rust` nodes, by path under `src`.
    pub(crate) stubs: BTreeMap<String, SourceFile>,
    pub(crate) untranslated: Vec<Untranslated>,
    /// The runtime's cargo features that the code needs.
    pub(crate) features: BTreeSet<&'static str>,
    /// Whether a builder call needs the types to derive `JsonSchema`.
    pub(crate) describes_types: bool,
}

impl<'a> Project<'a> {
    pub(crate) fn new(graphs: &'a Graphs) -> Self {
        let mut names = Namespace::reserving(imports::MODULE_NAMES.iter().chain(imports::DEVICES));
        let mut types = RustTypes::new(Namespace::reserving(imports::taken_names()));
        let mut modules = HashMap::new();
        // The root comes last in a bundle, and should have the first choice of names.
        for graph in graphs.values().rev() {
            modules.insert(&*graph.file, names.snake(&graph.name, "graph"));
            for (name, written) in &graph.declared_types {
                let schema = graph.types.get(name).unwrap_or_default();
                types.declare(&schema, written["description"].as_str());
            }
        }
        Self {
            graphs,
            types,
            modules,
            included: BTreeMap::new(),
            stubs: BTreeMap::new(),
            untranslated: Vec::new(),
            features: BTreeSet::new(),
            describes_types: false,
        }
    }

    pub(crate) fn input_of(&mut self, node: &Node) -> Ty {
        self.types.of(&node.input.schema, &format!("{} input", node.name))
    }

    pub(crate) fn output_of(&mut self, node: &Node) -> Ty {
        self.types.of(&node.output.schema, &format!("{} output", node.name))
    }

    pub(crate) fn state_of(&mut self, graph: &Graph) -> Ty {
        self.types.of(&graph.state.schema, "state")
    }

    pub(crate) fn input_of_graph(&mut self, graph: &Graph) -> Ty {
        self.types.of(&graph.input.schema, &format!("{} input", graph.name))
    }

    pub(crate) fn output_of_graph(&mut self, graph: &Graph) -> Ty {
        self.types.of(&graph.output.schema, &format!("{} output", graph.name))
    }

    /// What leaves a node, or `start`.
    pub(crate) fn sent_by(&mut self, graph: &Graph, name: &str) -> Ty {
        let Some(node) = graph.nodes.get(name) else { return self.input_of_graph(graph) };
        let output = self.output_of(node);
        match node.common.output_key {
            Some(_) => self.types.of(&node.sends(), &format!("{name} keyed")),
            None => output,
        }
    }

    /// What a node, or `end`, takes. With an `input_key` that is any map that has the key.
    pub(crate) fn received_by(&mut self, graph: &Graph, name: &str) -> Ty {
        match graph.nodes.get(name) {
            Some(node) if node.common.input_key.is_none() => self.input_of(node),
            None if name == END => self.output_of_graph(graph),
            _ => Ty::Json,
        }
    }

    /// An expression for a port's schema, in the module of `graph`.
    pub(crate) fn schema(&self, graph: &Graph, schema: &Schema) -> TokenStream {
        let reference = schema.to_string();
        let others = self.graphs.values().filter(|it| it.file != graph.file);
        let mut inputs = others.filter(|it| it.input.declared.is_some()).filter_map(|inner| {
            let (module, input) = (&self.modules[&*inner.file], &inner.input.schema);
            let list = (input != schema).then(|| quote!(.list()));
            (list.is_none() || input.list() == *schema)
                .then(|| quote!(crate::#module::input_schema()? #list))
        });
        match schema.ty() {
            _ if schema.is_any() => quote!(Schema::any()),
            Type::Boolean if *schema == Schema::of::<bool>() => quote!(Schema::of::<bool>()),
            Type::String if *schema == Schema::of::<String>() => quote!(Schema::of::<String>()),
            _ if graph.types.get(&reference).is_ok_and(|named| named == *schema) => {
                quote!(SCHEMAS.get(#reference)?)
            }
            _ => inputs.next().unwrap_or_else(|| {
                let json = json_literal(schema.json());
                quote!(Schema::new(#json)?)
            }),
        }
    }

    /// The `static` behind `SCHEMAS.get("Order")` in a graph's module.
    pub(crate) fn schemas(&mut self, graph: &Graph) -> TokenStream {
        if graph.declared_types.is_empty() {
            return quote!(
                static SCHEMAS: Schemas = Schemas::new("{}");
            );
        }
        let path = format!("{}/schemas.json", self.modules[&*graph.file]);
        let text = format!("{:#}\n", Json::Object(graph.declared_types.clone()));
        self.included.insert(path.clone(), text);
        quote! {
            /// What values from outside are checked against, and what models and forms are shown.
            static SCHEMAS: Schemas = Schemas::new(include_str!(#path));
        }
    }
}
