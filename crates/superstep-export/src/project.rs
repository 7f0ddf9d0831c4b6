//! What all the files of one exported crate share: names, types and the text files beside the code.

use std::collections::{BTreeMap, HashMap};

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use superstep_core::Json;
use superstep_core::schema::{Schema, Type};
use superstep_file::model::{Graph, Graphs, Port};

use crate::imports;
use crate::names::Namespace;
use crate::types::{RustTypes, json_literal};

pub(crate) struct Project<'a> {
    pub(crate) graphs: &'a Graphs,
    pub(crate) types: RustTypes,
    /// Each graph's module, by file.
    pub(crate) modules: HashMap<&'a str, Ident>,
    /// The files that code includes, by path under `src`.
    pub(crate) included: BTreeMap<String, String>,
}

impl<'a> Project<'a> {
    pub(crate) fn new(graphs: &'a Graphs) -> Self {
        let mut names = Namespace::reserving(&imports::MODULE_NAMES);
        let mut types = RustTypes::new(Namespace::reserving(imports::taken_names()));
        let mut modules = HashMap::new();
        // The root comes last in a bundle, and should have the first choice of names.
        for graph in graphs.values().rev() {
            modules.insert(&*graph.file, names.snake(&graph.name, "graph"));
            for (name, written) in &graph.declared_types {
                types.declare(
                    &graph.types.get(name).unwrap_or_default(),
                    written["description"].as_str(),
                );
            }
        }
        Self { graphs, types, modules, included: BTreeMap::new() }
    }

    /// The Rust type of a port. A record that was only inferred has no name to give a struct.
    pub(crate) fn rust_type(&mut self, port: &Port) -> TokenStream {
        if is_nameable(port.schema.ty()) {
            self.types.of(&port.schema, "value")
        } else {
            quote!(Json)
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
        if schema.is_any() {
            quote!(Schema::any())
        } else if graph.types.get(&reference).is_ok_and(|named| named == *schema) {
            quote!(schema(#reference)?)
        } else if let Some(input) = inputs.next() {
            input
        } else {
            let json = json_literal(schema.json());
            quote!(Schema::new(#json)?)
        }
    }

    /// The function behind `schema("Order")` in a graph's module.
    pub(crate) fn schema_function(&mut self, graph: &Graph) -> TokenStream {
        let path = format!("{}/types.json", self.modules[&*graph.file]);
        let declared = graph.declared_types.clone();
        let types = if declared.is_empty() {
            quote!(Types::default())
        } else {
            self.included.insert(path.clone(), format!("{:#}\n", Json::Object(declared)));
            quote!(Types::parse(include_str!(#path))?)
        };
        quote! {
            /// The JSON Schema of a type, which holds the constraints that a struct cannot.
            fn schema(name: &str) -> Result<Schema> {
                Ok(#types.get(name)?)
            }
        }
    }
}

fn is_nameable(ty: &Type) -> bool {
    match ty {
        Type::Record(_) | Type::Union(_) | Type::Enum(_) => false,
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => is_nameable(inner),
        _ => true,
    }
}
