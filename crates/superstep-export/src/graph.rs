//! One graph as a Rust module: a function that builds it, and functions for its nodes.

mod logic;
mod names;
mod node;
mod updates;
mod wiring;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use proc_macro2::{Ident, Literal, TokenStream};
use quote::{format_ident, quote};
use superstep_file::Mode;
use superstep_file::model::{END, Graph, Port, START, variant};

use crate::names::Namespace;
use crate::project::Project;
use crate::source::{SourceFile, mentioned, paragraph};
use crate::translate::returning;
use crate::{Untranslated, imports};

struct Module<'a, 'p> {
    project: &'p mut Project<'a>,
    graph: &'a Graph,
    /// The variable, and the function, of each node; `start` and `end` have only the variable.
    handles: HashMap<&'a str, Ident>,
    /// The nodes that mappings read by path. The engine must know which of their fields are optional.
    mapped: HashSet<&'a str>,
    has_dataless_links: bool,
    names: Namespace,
    /// The functions so far, in the order in which a reader meets them.
    functions: Vec<TokenStream>,
    /// The modules of its `rust` nodes.
    submodules: BTreeSet<Ident>,
    /// The call that gives a node's tools, once it has been needed.
    toolsets: HashMap<String, TokenStream>,
    /// Traits whose methods have been called.
    traits: BTreeSet<&'static str>,
    /// The items that kinds have asked for, by the module that they are in.
    items: BTreeMap<String, BTreeSet<String>>,
}

pub(crate) fn module<'a>(project: &mut Project<'a>, graph: &'a Graph, is_root: bool) -> SourceFile {
    let mut names = Namespace::reserving(imports::taken_names().chain(imports::DEVICES));
    let mut handles: HashMap<_, _> =
        graph.nodes.keys().map(|name| (&**name, names.snake(name, "node"))).collect();
    handles.extend([START, END].map(|name| (name, format_ident!("{name}"))));
    let has_dataless_links =
        graph.mode == Mode::Workflow || graph.edges.iter().any(|(_, edge)| edge.only.is_some());
    let mut module = Module {
        project,
        graph,
        handles,
        mapped: HashSet::new(),
        has_dataless_links,
        names,
        functions: Vec::new(),
        submodules: BTreeSet::new(),
        toolsets: HashMap::new(),
        traits: BTreeSet::new(),
        items: BTreeMap::new(),
    };

    let mut items = vec![module.build_function(), module.input_schema_function()];
    items.extend(is_root.then(|| module.output_schema_function()));
    items.extend(module.state_function());
    items.append(&mut module.functions);
    if mentioned(&items).contains("SCHEMAS") {
        items.insert(0, module.project.schemas(graph));
    }
    let mut used = mentioned(&items);
    used.extend(module.traits.iter().map(|name| (*name).to_owned()));
    module.project.features.extend(imports::features(&used));
    let own = &module.project.modules[&*graph.file];
    let submodules = module.submodules.iter().map(|name| {
        let lint = (name == own).then(|| quote!(#[allow(clippy::module_inception)]));
        quote!(#lint mod #name;)
    });
    let mut imports = vec![submodules.collect()];
    imports.extend(imports::needed(&used, &module.project.types.names(), &module.items));
    let about = graph.description.clone().unwrap_or_else(|| format!("The graph {:?}.", graph.name));
    SourceFile { about, imports, items }
}

impl Module<'_, '_> {
    fn build_function(&mut self) -> TokenStream {
        let graph = self.graph;
        let (input, output) =
            (self.project.input_of_graph(graph), self.project.output_of_graph(graph));
        // A record that is passed on is named after the first node that has it.
        for node in graph.nodes.values() {
            self.project.input_of(node);
            self.project.output_of(node);
        }
        let (edges, branches, marks) = (self.edges(), self.branches(), self.marks());
        let wired = mentioned(&[edges.clone(), branches.clone(), marks.clone()]);
        let (mut additions, mut updates) = (TokenStream::new(), TokenStream::new());
        for node in graph.nodes.values() {
            let (handle, key) = (self.handles[&*node.name].clone(), &node.name);
            let is_used = node.updates_state() || wired.contains(&handle.to_string());
            let (binding, value) =
                (is_used.then(|| quote!(let #handle =)), self.node(node, &handle, true));
            additions.extend(quote!(#binding graph.add(#key, #value);));
            updates.extend(self.updates(node));
        }

        let ends = quote!(let (start, end) = (graph.start(), graph.end()););
        let paragraphs =
            [self.settings(), quote!(#ends #additions), updates, edges, branches, marks];
        let paragraphs: Vec<_> = paragraphs.into_iter().filter(|part| !part.is_empty()).collect();
        let uses_connections = mentioned(&paragraphs).contains("connections");
        let connections = if uses_connections { quote!(connections) } else { quote!(_) };
        let (blank, state) = (paragraph(), self.state_type().into_iter());
        let [input, output] = [input, output].map(|ty| self.project.types.spell(&ty));
        quote! {
            /// Builds the graph. Compile it to run it, or add it to another graph as a node.
            pub fn build(#connections: &Connections) -> Result<Graph<#input, #output #(, #state)*>> {
                #(#paragraphs #blank)*
                Ok(graph)
            }
        }
    }

    fn settings(&mut self) -> TokenStream {
        let (graph, name) = (self.graph, &self.graph.name);
        let mut calls = Vec::new();
        if graph.mode != Mode::Pregel {
            let mode = variant(graph.mode);
            calls.push(quote!(mode(Mode::#mode)));
        }
        calls.extend(
            graph.max_steps.map(Literal::u32_unsuffixed).map(|limit| quote!(max_steps(#limit))),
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
        // The input's Rust type already says all but its constraints.
        let checks_input = graph.input.schema.is_constrained();
        calls.extend(checks_input.then(|| quote!(check_input(input_schema()?))));
        calls.extend(graph.output.is_checked().then(|| quote!(check_output(#output))));
        self.traits.extend((checks_input || graph.output.is_checked()).then_some("CheckedEnds"));
        // A closure on `start` comes before anything else could tell Rust its type.
        let is_read = graph.branches.iter().any(|branch| branch.from == START)
            || graph.edges.iter().any(|(_, edge)| edge.from == START && !edge.map.is_empty());
        let input = self.project.input_of_graph(graph);
        let input = is_read.then(|| self.project.types.spell(&input)).into_iter();
        let new = match graph.has_state() {
            true => quote!(Graph #(::<#input, _, _>)* ::with_state(#name, initial_state)),
            false => quote!(Graph #(::<#input, _>)* ::new(#name)),
        };
        quote!(let mut graph = #new; #(graph.#calls;)*)
    }

    fn state_type(&mut self) -> Option<TokenStream> {
        let ty = self.graph.has_state().then(|| self.project.state_of(self.graph))?;
        Some(self.project.types.spell(&ty))
    }

    fn state_function(&mut self) -> Option<TokenStream> {
        let (spelled, ty) = (self.state_type()?, self.project.state_of(self.graph));
        let initial = self.graph.initial_state.clone().unwrap_or_else(|| serde_json::json!({}));
        let value = self.project.types.literal(&ty, &initial);
        Some(quote!(fn initial_state() -> #spelled { #value }))
    }

    fn input_schema_function(&self) -> TokenStream {
        let schema = returning(self.project.schema(self.graph, &self.graph.input.schema));
        quote! {
            /// The schema of the graph's input.
            pub fn input_schema() -> Result<Schema> { #schema }
        }
    }

    fn output_schema_function(&mut self) -> TokenStream {
        let output = &self.graph.output.schema;
        let mut schema = self.project.schema(self.graph, output);
        // An inferred type has no name, and can be pages long.
        if mentioned(std::slice::from_ref(&schema)).contains("json") {
            let path = format!("{}/output.json", self.project.modules[&*self.graph.file]);
            schema = quote!(Schema::new(serde_json::from_str(include_str!(#path))?)?);
            self.project.included.insert(path, format!("{:#}\n", output.json()));
        }
        let schema = returning(schema);
        quote! {
            /// The schema of the graph's output.
            pub fn output_schema() -> Result<Schema> { #schema }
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

    /// Imports `Variables` if translated code reads its context through that trait.
    fn note_variables(&mut self, code: &TokenStream) {
        let text = code.to_string();
        let calls = |method| text.contains(&format!(". {method} :: <"));
        let is_needed = ["start", "input", "latest", "tool_output"].into_iter().any(calls);
        self.traits.extend(is_needed.then_some("Variables"));
    }

    fn leave_as_jinja(&mut self, node: &str, field: &str, source: &str, reason: String) {
        self.project.untranslated.push(Untranslated {
            file: self.graph.file.clone(),
            node: node.to_owned(),
            field: field.to_owned(),
            source: source.to_owned(),
            reason,
        });
    }
}

/// `name` if `body` uses it, else `_`.
fn parameter(name: &str, body: &TokenStream) -> TokenStream {
    let name = format_ident!("{name}");
    match mentioned(std::slice::from_ref(body)).contains(&name.to_string()) {
        true => quote!(#name),
        false => quote!(_),
    }
}
