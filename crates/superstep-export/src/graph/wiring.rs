//! The statements that connect a graph's nodes.

use proc_macro2::TokenStream;
use quote::quote;
use superstep_file::Only;
use superstep_file::model::{END, Edge, START};

use super::Module;
use crate::types::json_literal;

impl Module<'_, '_> {
    /// Edges, branches, updates and marks: a paragraph of each.
    pub(super) fn wiring(&mut self) -> [TokenStream; 4] {
        [self.edges(), self.branches(), self.updates(), self.marks()]
    }

    fn edges(&mut self) -> TokenStream {
        let graph = self.graph;
        let mut statements: Vec<_> = graph.edges.iter().map(|(_, edge)| self.edge(edge)).collect();
        statements.extend(graph.error_edges.iter().map(|(_, edge)| {
            let (from, to) = (&self.handles[&*edge.from], &self.handles[&*edge.to]);
            quote!(graph.on_error(#from, #to.on());)
        }));
        for node in graph.nodes.values() {
            let handle = self.handle(node);
            for (path, value) in &node.common.constants {
                let value = json_literal(value);
                statements.push(quote!(graph.fill(#handle, #path, #value);));
            }
        }
        quote!(#(#statements)*)
    }

    fn edge(&mut self, edge: &Edge) -> TokenStream {
        let same_type = self.agree(&edge.from, &edge.to);
        let (from, to) = (&self.handles[&*edge.from], &self.handles[&*edge.to]);
        let (targets, sources) = (edge.map.keys(), edge.map.values());
        match edge.only {
            Some(Only::Control) => quote!(graph.order(#from, #to);),
            Some(Only::Data) => {
                quote!(graph.link(#from, #to) #(.map(#targets, #sources))* .data_only();)
            }
            None if same_type && edge.map.is_empty() => quote!(graph.edge(#from, #to);),
            None => quote!(graph.link(#from, #to) #(.map(#targets, #sources))*;),
        }
    }

    fn branches(&mut self) -> TokenStream {
        let statements = self.graph.branches.iter().map(|branch| {
            let targets: Vec<_> = branch.cases.iter().map(|case| self.arm(&branch.from, &case.to)).collect();
            let otherwise = branch.otherwise.as_ref().map(|to| self.arm(&branch.from, to)).into_iter();
            let (from, conditions) = (&self.handles[&*branch.from], branch.cases.iter().map(|case| &case.when));
            let method = if branch.multi { quote!(multi_branch) } else { quote!(branch) };
            quote!(graph.#method(#from) #(.try_when(when(#conditions)?, #targets))* #(.otherwise(#otherwise))*;)
        });
        statements.collect()
    }

    fn arm(&mut self, from: &str, to: &str) -> TokenStream {
        let same_type = self.agree(from, to);
        let to = &self.handles[to];
        if same_type { quote!(#to) } else { quote!(#to.on()) }
    }

    fn updates(&mut self) -> TokenStream {
        let (graph, state) = (self.graph, &self.graph.state.schema);
        let schema = self.project.schema(graph, state);
        let updates =
            if state.is_any() { quote!(Updates::new()) } else { quote!(Updates::on(#schema)) };
        let statements = graph.nodes.values().filter(|node| node.updates_state()).map(|node| {
            let (handle, set, append) = (self.handle(node), &node.common.set, &node.common.append);
            let (set_field, value) = (set.keys(), set.values().map(|text| &**text));
            let (append_field, item) = (append.keys(), append.values().map(|text| &**text));
            quote! {
                let updates = #updates #(.set(#set_field, #value)?)* #(.append(#append_field, #item)?)*;
                graph.update(#handle, updates.handler());
            }
        });
        statements.collect()
    }

    /// Which outputs to keep and where to pause.
    fn marks(&self) -> TokenStream {
        let remembered = self.graph.remembered().into_iter().map(|name| &self.handles[name]);
        let [before, after] = [&self.graph.interrupt_before, &self.graph.interrupt_after]
            .map(|names| names.iter().map(|name| &self.handles[&**name]));
        quote! {
            #(graph.remember(#remembered);)*
            #(graph.interrupt_before(#before);)*
            #(graph.interrupt_after(#after);)*
        }
    }

    /// The Rust type that a node, or `end`, takes.
    pub(super) fn takes(&mut self, name: &str) -> TokenStream {
        match self.graph.nodes.get(name) {
            Some(node) if node.common.input_key.is_none() => self.project.rust_type(&node.input),
            None if name == END => self.project.rust_type(&self.graph.output),
            _ => quote!(Json),
        }
    }

    /// The Rust type that a node, or `start`, gives.
    pub(super) fn gives(&mut self, name: &str) -> TokenStream {
        match self.graph.nodes.get(name) {
            Some(node) if node.common.output_key.is_none() => self.project.rust_type(&node.output),
            None if name == START => self.project.rust_type(&self.graph.input),
            _ => quote!(Json),
        }
    }

    fn agree(&mut self, from: &str, to: &str) -> bool {
        self.gives(from).to_string() == self.takes(to).to_string()
    }
}
