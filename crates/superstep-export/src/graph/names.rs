//! What a node kind's code refers to, spelled for one node.

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use superstep_file::model::{Node, Port, RustGraph, RustNames};

use super::Module;
use super::node::function;
use crate::names::Namespace;

/// Text longer than this goes into a file, as it would not fit a line of code.
const LONGEST_LITERAL: usize = 80;

/// What is known of the code that a kind wrote.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Body {
    /// It takes its types from its place.
    Inferred,
    /// It names the node's types.
    Typed,
    /// It calls a function that has the node's name and types.
    Function,
}

pub(super) struct Names<'m, 'a, 'p> {
    module: &'m mut Module<'a, 'p>,
    node: &'m Node,
    function: &'m Ident,
    files: Namespace,
    pub(super) body: Body,
}

impl<'m, 'a, 'p> Names<'m, 'a, 'p> {
    pub(super) fn new(module: &'m mut Module<'a, 'p>, node: &'m Node, function: &'m Ident) -> Self {
        Self { module, node, function, files: Namespace::default(), body: Body::Inferred }
    }

    /// Adds a function that `write` makes, ahead of those that it calls, and gives a call to it.
    fn add_function(
        &mut self,
        node: &Node,
        hint: &str,
        write: impl FnOnce(&mut Names<'_, 'a, 'p>, &Ident) -> (TokenStream, TokenStream),
    ) -> TokenStream {
        let (name, place) = (self.module.names.snake(hint, "node"), self.module.functions.len());
        let (function, call) = write(&mut Names::new(self.module, node, &name), &name);
        self.module.functions.insert(place, function);
        call
    }
}

impl RustNames for Names<'_, '_, '_> {
    fn text(&mut self, field: &str, text: &str) -> TokenStream {
        let is_code = matches!(field, "query" | "code");
        if text.is_empty() || (text.len() <= LONGEST_LITERAL && !text.contains('\n') && !is_code) {
            return quote!(#text);
        }
        let (folder, node) =
            (&self.module.project.modules[&*self.module.graph.file], self.function);
        let name = self.files.snake(field, "field");
        let ending = match (field, name == field) {
            ("query", true) => "sql".to_owned(),
            ("code", true) => "js".to_owned(),
            ("description", _) => format!("{name}.txt"),
            _ => format!("{name}.jinja"),
        };
        let path = format!("{folder}/{node}.{ending}");
        self.module.project.included.insert(path.clone(), text.to_owned());
        quote!(include_str!(#path))
    }

    fn expression(&mut self, field: &str, text: &str) -> TokenStream {
        let reason = "this field is always evaluated by its node".to_owned();
        self.module.leave_as_jinja(&self.node.name, field, text, reason);
        self.text(field, text)
    }

    fn transform(&mut self, expression: &str) -> TokenStream {
        match self.module.transform(self.node, self.function, expression) {
            Some(call) => {
                self.body = Body::Function;
                call
            }
            None => {
                let expression = self.text("expr", expression);
                quote!(Expr::new(#expression)?.node())
            }
        }
    }

    fn parameters(&mut self, expressions: &[(&str, String)]) -> Option<TokenStream> {
        self.module.parameters(self.node, self.function, expressions)
    }

    fn hand_written(&mut self) -> TokenStream {
        self.body = Body::Function;
        self.module.hand_written(self.node, self.function)
    }

    fn item(&mut self, path: &str) -> TokenStream {
        let (module, name) = path.rsplit_once("::").unwrap_or(("superstep", path));
        if module == "superstep::declared" {
            self.feature("expr");
        }
        if path == "superstep::declared::folder" {
            self.feature("files");
        }
        let is_known = crate::imports::taken_names().any(|it| *it == name);
        let is_imported = self.module.items.get(module).is_some_and(|names| names.contains(name));
        let is_free = !is_known
            && self.module.project.types.leave_free(name)
            && self.module.names.reserve(name);
        if is_free {
            self.module.items.entry(module.to_owned()).or_default().insert(name.to_owned());
        }
        let is_short = is_free || is_imported || crate::imports::offers(module, name);
        if is_short { name } else { path }.parse().unwrap_or_default()
    }

    fn feature(&mut self, name: &'static str) {
        self.module.project.features.insert(name);
    }

    fn rust_type(&mut self, port: &Port) -> TokenStream {
        let types = &mut self.module.project.types;
        let ty = types.of(&port.schema, &format!("{} value", self.node.name));
        types.spell(&ty)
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
        let description = graph.description.clone();
        RustGraph { module: quote!(crate::#module), input, output, description }
    }

    fn tools(&mut self, node: &str) -> TokenStream {
        if let Some(call) = self.module.toolsets.get(node) {
            return call.clone();
        }
        let graph = self.module.graph;
        let call = self.tools_of(graph.nodes.get(node).unwrap_or(self.node));
        self.module.toolsets.insert(node.to_owned(), call.clone());
        call
    }

    fn tools_of(&mut self, node: &Node) -> TokenStream {
        self.add_function(node, &format!("{} tools", node.name), |names, name| {
            function(name, quote!(Tools), quote!(), node.export_tools(names))
        })
    }

    fn nested(
        &mut self,
        node: &Node,
        returns: TokenStream,
        body: &dyn Fn(&mut dyn RustNames) -> TokenStream,
    ) -> TokenStream {
        self.add_function(node, &node.name, |names, name| {
            function(name, returns, quote!(), body(names))
        })
    }

    fn inline(&mut self, node: &Node) -> TokenStream {
        let name = self.module.names.snake(&format!("{} tool", node.name), "node");
        self.module.node(node, &name, false)
    }

    fn cast(&mut self, body: TokenStream, takes: &TokenStream, gives: &TokenStream) -> TokenStream {
        let node = self.node;
        let is_own = |ty: &TokenStream, own: TokenStream| ty.to_string() == own.to_string();
        let output =
            if node.output.is_checked() { quote!(Json) } else { self.rust_type(&node.output) };
        if is_own(takes, self.rust_type(&node.input)) && is_own(gives, output) {
            self.body = Body::Typed;
            body
        } else {
            quote!(#body.cast())
        }
    }
}
