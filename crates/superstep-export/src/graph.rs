//! One graph as a Rust module: a function that builds it, and one for each node.

mod node;
mod wiring;

use std::collections::{HashMap, HashSet};

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use superstep_file::Mode;
use superstep_file::model::{END, Graph, Node, Port, START, variant};

use crate::imports;
use crate::names::Namespace;
use crate::project::Project;
use crate::source::{SourceFile, mentioned, paragraph};

struct Module<'a, 'p> {
    project: &'p mut Project<'a>,
    graph: &'a Graph,
    /// The variable, and the function, of each node; `start` and `end` have only the variable.
    handles: HashMap<&'a str, Ident>,
    /// The nodes that mappings read from. The engine must know which of their fields are optional.
    mapped: HashSet<&'a str>,
    has_dataless_links: bool,
    names: Namespace,
    /// The functions for tools and for the nodes inside them.
    helpers: Vec<TokenStream>,
    /// The call that gives a node's tools, once it has been needed.
    toolsets: HashMap<String, TokenStream>,
    /// Traits whose methods have been called.
    traits: Vec<&'static str>,
}

pub(crate) fn module<'a>(project: &mut Project<'a>, graph: &'a Graph) -> SourceFile {
    let mut names = Namespace::reserving(imports::taken_names());
    let mut handles: HashMap<_, _> =
        graph.nodes.keys().map(|name| (&**name, names.snake(name, "node"))).collect();
    handles.extend([START, END].map(|name| (name, format_ident!("{name}"))));
    let mapped = graph
        .edges
        .iter()
        .filter(|(_, edge)| !edge.map.is_empty())
        .map(|(_, edge)| &*edge.from)
        .collect();
    let has_dataless_links =
        graph.mode == Mode::Workflow || graph.edges.iter().any(|(_, edge)| edge.only.is_some());
    let mut module = Module {
        project,
        graph,
        handles,
        mapped,
        has_dataless_links,
        names,
        helpers: Vec::new(),
        toolsets: HashMap::new(),
        traits: Vec::new(),
    };

    let wiring = module.wiring();
    let wired = mentioned(&wiring);
    let (functions, additions): (Vec<_>, Vec<_>) =
        graph.nodes.values().map(|node| module.node(node, &wired)).unzip();
    let mut items = vec![module.build_function(&additions, wiring)];
    items.extend(functions);
    items.append(&mut module.helpers);
    items.extend(module.state_function());
    items.push(module.input_schema_function());
    if mentioned(&items).contains("schema") {
        items.push(module.project.schema_function(graph));
    }
    SourceFile {
        about: graph.description.clone().unwrap_or_else(|| format!("The graph {:?}.", graph.name)),
        imports: imports::needed(&items, &module.traits, &module.project.types.names()),
        items,
    }
}

impl Module<'_, '_> {
    fn build_function(
        &mut self,
        additions: &[TokenStream],
        wiring: [TokenStream; 4],
    ) -> TokenStream {
        let graph = self.graph;
        let (input, output) =
            (self.project.rust_type(&graph.input), self.project.rust_type(&graph.output));
        let (name, state) = (&graph.name, self.state_type());
        let mut settings = vec![match state {
            Some(_) => quote!(let mut graph = Graph::with_state(#name, initial_state);),
            None => quote!(let mut graph = Graph::new(#name);),
        }];
        settings.extend(self.settings());
        let additions = quote!(let (start, end) = (graph.start(), graph.end()); #(#additions)*);
        let paragraphs = [quote!(#(#settings)*), additions].into_iter().chain(wiring);
        let paragraphs: Vec<_> = paragraphs.filter(|part| !part.is_empty()).collect();
        let connections = if mentioned(&paragraphs).contains("connections") {
            quote!(connections)
        } else {
            quote!(_)
        };
        let (blank, state) = (paragraph(), state.into_iter());
        quote! {
            /// Builds the graph. Compile it to run it, or add it to another graph as a node.
            pub fn build(#connections: &Connections) -> Result<Graph<#input, #output #(, #state)*>> {
                #(#paragraphs #blank)*
                Ok(graph)
            }
        }
    }

    fn settings(&mut self) -> Vec<TokenStream> {
        let graph = self.graph;
        let mut calls = Vec::new();
        if graph.mode != Mode::Pregel {
            let mode = variant(graph.mode);
            calls.push(quote!(mode(Mode::#mode)));
        }
        calls.extend(
            graph
                .max_steps
                .map(proc_macro2::Literal::u32_unsuffixed)
                .map(|limit| quote!(max_steps(#limit))),
        );
        if !graph.state.schema.is_any() {
            let schema = self.project.schema(graph, &graph.state.schema);
            calls.push(quote!(state_schema(#schema)));
        }
        let output = self.checked_schema(&graph.output);
        if (self.mapped.contains(START) && !graph.input.schema.is_any())
            || self.may_be_empty(&graph.output)
        {
            calls.push(quote!(schemas(input_schema()?, #output)));
        }
        calls.extend(graph.input.is_checked().then(|| quote!(check_input(input_schema()?))));
        calls.extend(graph.output.is_checked().then(|| quote!(check_output(#output))));
        self.traits.extend(
            (graph.input.is_checked() || graph.output.is_checked()).then_some("CheckedEnds"),
        );
        calls.into_iter().map(|call| quote!(graph.#call;)).collect()
    }

    fn state_type(&mut self) -> Option<TokenStream> {
        self.graph.has_state().then(|| self.project.rust_type(&self.graph.state))
    }

    fn state_function(&mut self) -> Option<TokenStream> {
        let ty = self.state_type()?;
        let initial = self.graph.initial_state.clone().unwrap_or_else(|| serde_json::json!({}));
        let value = self.project.types.literal_of(&self.graph.state.schema, &initial, "state");
        Some(quote!(fn initial_state() -> #ty { #value }))
    }

    fn input_schema_function(&self) -> TokenStream {
        let schema = returned(self.project.schema(self.graph, &self.graph.input.schema));
        quote! {
            /// The schema of the graph's input.
            pub fn input_schema() -> Result<Schema> { #schema }
        }
    }

    /// A port's schema if values are checked against it, else `any`.
    fn checked_schema(&self, port: &Port) -> TokenStream {
        if port.is_checked() {
            self.project.schema(self.graph, &port.schema)
        } else {
            quote!(Schema::any())
        }
    }

    /// Whether a typed port may be sent nothing. The engine then needs its schema, to choose `{}` or null.
    fn may_be_empty(&self, port: &Port) -> bool {
        self.has_dataless_links && port.is_checked()
    }

    fn handle(&self, node: &Node) -> &Ident {
        &self.handles[&*node.name]
    }
}

/// An expression as the value of a function that returns a `Result`.
fn returned(expression: TokenStream) -> TokenStream {
    match syn::parse2(expression.clone()) {
        // `Schema::new` has an error type of its own, which `?` converts.
        Ok(syn::ExprTry { expr, .. }) if !expression.to_string().starts_with("Schema") => {
            quote!(#expr)
        }
        _ => quote!(Ok(#expression)),
    }
}
