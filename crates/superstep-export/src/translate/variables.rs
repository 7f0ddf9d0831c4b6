//! The variables of an expression, as parameters and as reads of the context.

use proc_macro2::TokenStream;
use quote::quote;
use superstep_file::model::START;

use super::{Code, Held, Moment, Translated, Translator, Value, refuse};
use crate::types::Ty;

impl Translator<'_, '_> {
    fn context(&self) -> TokenStream {
        match self.moment {
            Moment::During(_) => quote!(ctx),
            Moment::After(_) => quote!(state.ctx()),
        }
    }

    pub(super) fn variable(&mut self, name: &str) -> Translated<Value> {
        let (graph, context) = (self.graph, self.context());
        let ty = match (name, self.moment) {
            ("idempotency_key", _) => {
                return Ok(Value::new(Code::atom(quote!(#context.idempotency_key())), Ty::Str));
            }
            ("input", Moment::During(node)) => {
                let ty = self.project.input_of(node);
                return Ok(Value::held(Code::atom(quote!(input)), ty, Held::Place));
            }
            ("output", Moment::After(node)) | ("input", Moment::After(node @ START)) => {
                let ty = self.project.sent_by(graph, node);
                let held =
                    if self.takes_slices && ty == Ty::Str { Held::Lent } else { Held::Reference };
                return Ok(Value::held(Code::atom(quote!(output)), ty, held));
            }
            ("state", Moment::After(_)) => {
                let ty = self.project.state_of(graph);
                return Ok(Value::held(Code::atom(quote!(state)), ty, Held::Handle));
            }
            ("input", Moment::After(node)) => self.project.input_of(&graph.nodes[node]),
            ("state", _) => self.project.state_of(graph),
            ("start", _) => self.project.sent_by(graph, START),
            _ => return refuse(format!("this use of `{name}` is not translated")),
        };
        let (local, spelled) = (quote::format_ident!("{name}"), self.types().spell(&ty));
        if self.fetched.iter().all(|(path, ..)| path != name) {
            self.fetched.push((
                name.to_owned(),
                local.clone(),
                quote!(#context.#local::<#spelled>()?),
            ));
        }
        Ok(Value::held(Code::atom(quote!(#local)), ty, Held::Shared))
    }

    pub(super) fn latest(&mut self, node: &str) -> Translated<Value> {
        if !self.graph.nodes.contains_key(node) {
            return refuse(format!("there is no node `{node}`"));
        }
        let (ty, path) = (self.project.sent_by(self.graph, node), format!("nodes.{node}"));
        let name = match self.fetched.iter().find(|(it, ..)| *it == path) {
            Some((_, name, _)) => name.clone(),
            None => {
                let name = self.locals.snake(&format!("latest {node}"), "node");
                let (context, spelled) = (self.context(), self.types().spell(&ty));
                self.fetched.push((
                    path,
                    name.clone(),
                    quote!(#context.latest::<#spelled>(#node)?),
                ));
                name
            }
        };
        let holder = Value::held(Code::atom(quote!(#name)), ty.clone(), Held::Place);
        Ok(holder.found(holder.code.then(quote!(.as_deref())), ty, self.types()))
    }

    pub(super) fn tool_output(&mut self, tool: &str) -> Translated<Value> {
        let Moment::After(node) = self.moment else {
            return refuse("there are no tool results here");
        };
        let path = self.graph.nodes.get(node).and_then(|node| node.graph_of_tool(tool));
        let used = path.and_then(|path| self.graph.used(path, self.project.graphs));
        let ty = used.map_or(Ty::Json, |graph| self.project.output_of_graph(graph));
        let (context, spelled) = (self.context(), self.types().spell(&ty));
        Ok(Value::new(Code::atom(quote!(#context.tool_output::<#spelled>(#tool)?)), ty.absent()))
    }
}
