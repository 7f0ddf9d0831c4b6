//! The statements that connect a graph's nodes.

use proc_macro2::TokenStream;
use quote::quote;
use superstep_file::model::{END, Edge};
use superstep_file::{Case, Only};

use super::{Module, parameter};
use crate::translate::{Moment, Refusal, Translator, can_fail, returning};
use crate::types::json_literal;

impl<'a> Module<'a, '_> {
    pub(super) fn edges(&mut self) -> TokenStream {
        let graph = self.graph;
        let mut statements: Vec<_> = graph.edges.iter().map(|(_, edge)| self.edge(edge)).collect();
        statements.extend(graph.error_edges.iter().map(|(_, edge)| {
            let (from, to) = (&self.handles[&*edge.from], &self.handles[&*edge.to]);
            quote!(graph.on_error(#from, #to.on());)
        }));
        for node in graph.nodes.values() {
            let handle = &self.handles[&*node.name];
            for (path, value) in &node.common.constants {
                let value = json_literal(value);
                self.project.describes_types = true;
                statements.push(quote!(graph.fill(#handle, #path, #value);));
            }
        }
        quote!(#(#statements)*)
    }

    fn edge(&mut self, edge: &'a Edge) -> TokenStream {
        let (from, to) = (self.handles[&*edge.from].clone(), self.handles[&*edge.to].clone());
        if edge.only == Some(Only::Control) {
            return quote!(graph.order(#from, #to););
        }
        if edge.map.is_empty() && edge.only.is_none() {
            let to = self.target(&edge.from, &edge.to);
            return quote!(graph.edge(#from, #to););
        }
        self.project.describes_types = true;
        let mappings = edge.map.iter().map(|(target, source)| self.mapping(edge, target, source));
        let only = edge.only.map(|_| quote!(.data_only()));
        quote!(graph.link(#from, #to) #(#mappings)* #only;)
    }

    fn mapping(&mut self, edge: &'a Edge, target: &str, source: &str) -> TokenStream {
        if source.is_empty() {
            return quote!(.to(#target));
        }
        // `None` arrives as null, which a declared optional field reads as absent.
        let port = match self.graph.nodes.get(&edge.to) {
            Some(node) if node.common.input_key.is_none() && !node.joins() => Some(&node.input),
            _ => (edge.to == END).then_some(&self.graph.output),
        };
        let field = port.filter(|it| it.is_checked()).and_then(|it| it.schema.field(target));
        let mut translator = Translator::new(self.project, self.graph, Moment::After(&edge.from));
        match translator.mapping(source, field.is_some_and(|it| !it.required)) {
            Ok(code) => quote!(.map_with(#target, |output| #code)),
            Err(_) => {
                self.mapped.insert(&edge.from);
                quote!(.map(#target, #source))
            }
        }
    }

    pub(super) fn branches(&mut self) -> TokenStream {
        let statements = self.graph.branches.iter().map(|branch| {
            let cases: Vec<_> =
                branch.cases.iter().map(|case| self.case(&branch.from, case)).collect();
            let otherwise =
                branch.otherwise.as_ref().map(|to| self.target(&branch.from, to)).into_iter();
            let from = &self.handles[&*branch.from];
            let method = if branch.multi { quote!(multi_branch) } else { quote!(branch) };
            quote!(graph.#method(#from) #(#cases)* #(.otherwise(#otherwise))*;)
        });
        statements.collect()
    }

    fn case(&mut self, from: &str, Case { when, to }: &Case) -> TokenStream {
        let target = self.target(from, to);
        let mut translator = Translator::new(self.project, self.graph, Moment::After(from));
        let code = match translator.condition(when) {
            Ok(code) => code,
            Err(Refusal(reason)) => {
                self.leave_as_jinja(from, &format!("when (to {to})"), when, reason);
                return quote!(.try_when(when(#when)?, #target));
            }
        };
        let (preamble, result) = (translator.preamble(&code), returning(code.clone()));
        let (method, body) = match (preamble.is_empty(), can_fail(&code)) {
            (true, false) => (quote!(when), code),
            (true, true) => (quote!(try_when), result),
            (false, _) => (quote!(try_when), quote!({ #preamble #result })),
        };
        self.note_variables(&body);
        let (output, state) = (parameter("output", &body), parameter("state", &body));
        quote!(.#method(|#output, #state| #body, #target))
    }

    /// `to` as a place for what `from` sends. Between different types, values are converted.
    fn target(&mut self, from: &str, to: &str) -> TokenStream {
        let agree =
            self.project.sent_by(self.graph, from) == self.project.received_by(self.graph, to);
        let to = &self.handles[to];
        if agree { quote!(#to) } else { quote!(#to.on()) }
    }

    /// Which outputs to keep and where to pause.
    pub(super) fn marks(&self) -> TokenStream {
        let remembered = self.graph.remembered().into_iter().map(|name| &self.handles[name]);
        let [before, after] = [&self.graph.interrupt_before, &self.graph.interrupt_after]
            .map(|names| names.iter().map(|name| &self.handles[&**name]));
        quote! {
            #(graph.remember(#remembered);)*
            #(graph.interrupt_before(#before);)*
            #(graph.interrupt_after(#after);)*
        }
    }
}
