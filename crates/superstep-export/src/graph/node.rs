//! The function that makes one node.

use std::collections::BTreeSet;

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use superstep_file::model::{Node, Port, RustGraph, RustNames, Wrapper, duration, variant};

use super::{Module, returned};
use crate::names::Namespace;
use crate::source::{doc, mentioned};

/// Text longer than this goes into a file, as it would not fit a line of code.
const LONGEST_LITERAL: usize = 72;

impl Module<'_, '_> {
    /// The node's function, and the statement that adds it to the graph.
    pub(super) fn node(
        &mut self,
        node: &Node,
        wired: &BTreeSet<String>,
    ) -> (TokenStream, TokenStream) {
        let (handle, key) = (self.handle(node).clone(), &node.name);
        let (takes, gives) = (self.takes(key), self.gives(key));
        let (function, call) = self.node_function(node, &handle, quote!(NodeDef<#takes, #gives>));
        let binding = wired.contains(&handle.to_string()).then(|| quote!(let #handle =));
        (function, quote!(#binding graph.add(#key, #call);))
    }

    /// A function that gives the node as a `ty`, and a call to it.
    fn node_function(
        &mut self,
        node: &Node,
        name: &Ident,
        ty: TokenStream,
    ) -> (TokenStream, TokenStream) {
        let input = self.project.rust_type(&node.input);
        let output = if node.output.is_checked() {
            quote!(Json)
        } else {
            self.project.rust_type(&node.output)
        };
        let body_types = (input.clone(), output.clone());
        let body = node.export(&mut Names {
            module: self,
            function: name,
            body_types,
            files: Namespace::default(),
        });
        let calls = self.wrappers(node);
        let value = match calls.is_empty() {
            true => returned(body),
            false => quote!(let node: NodeDef<#input, #output> = #body; Ok(node #(.#calls)*)),
        };

        let (doc, (function, call)) =
            (doc(node.common.description.as_deref()), function(name, ty, value));
        (quote!(#doc #function), call)
    }

    fn wrappers(&mut self, node: &Node) -> Vec<TokenStream> {
        let wrappers = node.wrappers();
        let (input, output) = (
            self.checked_schema(&node.input),
            self.project.schema(self.graph, &node.output.schema),
        );
        let (described, is_typed) =
            (quote!(schemas(#input, #output)), !node.output.schema.is_any());
        let mut calls = Vec::new();
        for wrapper in wrappers {
            self.traits.extend(
                matches!(wrapper, Wrapper::CheckInput | Wrapper::CheckOutput)
                    .then_some("CheckedPorts"),
            );
            let call = match wrapper {
                Wrapper::Effect(effect) => {
                    // A result that a person supplies is checked against the schema.
                    calls.extend(is_typed.then(|| described.clone()));
                    let effect = variant(effect);
                    quote!(effect(Effect::#effect))
                }
                Wrapper::CheckOutput => {
                    let ty = self.project.rust_type(&node.output);
                    quote!(check_output::<#ty>(#output))
                }
                Wrapper::NoteInput => quote!(note_input()),
                Wrapper::CheckInput => quote!(check_input(#input)),
                Wrapper::Schemas
                    if (is_typed && self.mapped.contains(&*node.name))
                        || self.may_be_empty(&node.input) =>
                {
                    described.clone()
                }
                Wrapper::Schemas => continue,
                Wrapper::InputKey(key) => quote!(input_key(#key)),
                Wrapper::OutputKey(key) => quote!(output_key(#key)),
                Wrapper::Retry(attempts) => {
                    let attempts = Literal::u32_unsuffixed(attempts);
                    quote!(retry(#attempts))
                }
                Wrapper::Timeout(limit) => {
                    let limit = duration(limit);
                    quote!(timeout(#limit))
                }
            };
            calls.push(call);
        }
        calls
    }
}

/// A function that takes `connections` if its body needs them, and a call to it.
fn function(name: &Ident, ty: TokenStream, body: TokenStream) -> (TokenStream, TokenStream) {
    let uses_connections = mentioned(std::slice::from_ref(&body)).contains("connections");
    let (parameter, argument) =
        uses_connections.then(|| (quote!(connections: &Connections), quote!(connections))).unzip();
    (quote!(fn #name(#parameter) -> Result<#ty> { #body }), quote!(#name(#argument)?))
}

/// What a node kind's code refers to, spelled for one node.
struct Names<'m, 'a, 'p> {
    module: &'m mut Module<'a, 'p>,
    function: &'m Ident,
    body_types: (TokenStream, TokenStream),
    files: Namespace,
}

impl RustNames for Names<'_, '_, '_> {
    fn text(&mut self, field: &str, text: &str) -> TokenStream {
        if text.len() <= LONGEST_LITERAL && !text.contains('\n') {
            return quote!(#text);
        }
        let (folder, node) =
            (&self.module.project.modules[&*self.module.graph.file], self.function);
        let extension = match field {
            "query" => "sql",
            "code" => "js",
            "description" => "txt",
            _ => "jinja",
        };
        let path = format!("{folder}/{node}.{}.{extension}", self.files.snake(field, "field"));
        self.module.project.included.insert(path.clone(), text.to_owned());
        quote!(include_str!(#path))
    }

    fn rust_type(&mut self, port: &Port) -> TokenStream {
        self.module.project.rust_type(port)
    }

    fn schema(&mut self, port: &Port) -> TokenStream {
        self.module.project.schema(self.module.graph, &port.schema)
    }

    fn graph(&mut self, path: &str) -> RustGraph {
        let Some(graph) = self.module.graph.used(path, self.module.project.graphs) else {
            return RustGraph::default();
        };
        let (input, output) = (self.rust_type(&graph.input), self.rust_type(&graph.output));
        let module = &self.module.project.modules[&*graph.file];
        RustGraph {
            module: quote!(crate::#module),
            input,
            output,
            description: graph.description.clone(),
        }
    }

    fn tools(&mut self, node: &str) -> TokenStream {
        let module = &mut *self.module;
        if !module.toolsets.contains_key(node) {
            let (name, owner) =
                (module.names.snake(&format!("{node} tools"), "node"), &module.graph.nodes[node]);
            let (body_types, files) = Default::default();
            let body =
                owner.export_tools(&mut Names { module, function: &name, body_types, files });
            let (function, call) = function(&name, quote!(Tools), body);
            module.helpers.push(function);
            module.toolsets.insert(node.to_owned(), call);
        }
        module.toolsets[node].clone()
    }

    fn inline(&mut self, node: &Node) -> TokenStream {
        let name = self.module.names.snake(&format!("{} tool", node.name), "node");
        let (takes, gives) = (self.rust_type(&node.input), self.rust_type(&node.output));
        let (function, call) =
            self.module.node_function(node, &name, quote!(NodeDef<#takes, #gives>));
        self.module.helpers.push(function);
        call
    }

    fn cast(&mut self, body: TokenStream, takes: &TokenStream, gives: &TokenStream) -> TokenStream {
        let (input, output) = &self.body_types;
        if (takes.to_string(), gives.to_string()) == (input.to_string(), output.to_string()) {
            body
        } else {
            quote!(#body.cast())
        }
    }
}
