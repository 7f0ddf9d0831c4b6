//! The functions that hold a node's own logic: a transform, a query's parameters, a `rust` node.

use std::collections::BTreeMap;

use proc_macro2::{Ident, TokenStream};
use quote::quote;
use superstep_file::model::Node;

use super::{Module, parameter};
use crate::imports;
use crate::source::{SourceFile, doc, mentioned};
use crate::translate::{Moment, Refusal, Translator, field_value, returning};
use crate::types::{Shape, Ty};

impl Module<'_, '_> {
    /// Adds the function for a transform, and gives the node that calls it.
    pub(super) fn transform(
        &mut self,
        node: &Node,
        name: &Ident,
        source: &str,
    ) -> Option<TokenStream> {
        let output = self.project.output_of(node);
        let mut translator = Translator::new(self.project, self.graph, Moment::During(node));
        match translator.expression(source, &output) {
            Ok(code) => {
                let (preamble, doc) =
                    (translator.preamble(&code), doc(node.common.description.as_deref()));
                let (binding, value) = match syn::parse2(code.clone()) {
                    Ok(syn::Expr::If(_) | syn::Expr::Match(_)) => translator.named("result", code),
                    _ => (quote!(), code),
                };
                let function =
                    self.of_input(node, name, &output, quote!(#preamble #binding), value);
                self.functions.push(quote!(#doc #function));
                Some(quote!(try_map(#name)))
            }
            Err(Refusal(reason)) => {
                self.leave_as_jinja(&node.name, "expr", source, reason);
                None
            }
        }
    }

    /// Adds a struct of a query's parameters, and the function that fills it. Gives that function.
    pub(super) fn parameters(
        &mut self,
        node: &Node,
        owner: &Ident,
        expressions: &[(&str, String)],
    ) -> Option<TokenStream> {
        let mut translator = Translator::new(self.project, self.graph, Moment::During(node));
        let results: Vec<_> =
            expressions.iter().map(|(_, source)| translator.any_expression(source)).collect();
        let preamble =
            translator.preamble(&results.iter().flatten().map(|(code, _)| code.clone()).collect());
        let fields = expressions.iter().map(|(name, source)| (format!("params.{name}"), &**source));
        let (values, types): (Vec<_>, Vec<_>) =
            self.all_or_none(&node.name, fields, results)?.into_iter().unzip();

        let keys = expressions.iter().map(|(key, _)| (*key).to_owned());
        let (hint, about) =
            (format!("{owner} parameters"), format!("The parameters of the query `{owner}`."));
        let ty = self.project.types.add_struct(&hint, about, keys.zip(types).collect());
        let Some(Shape::Struct(members)) = self.project.types.shape(&ty) else { return None };
        let fields =
            members.listed.iter().zip(&values).map(|(it, value)| field_value(&it.name, value));
        let spelled = self.project.types.spell(&ty);
        let (name, value) = (self.names.snake(&hint, "node"), quote!(#spelled { #(#fields),* }));
        let function = self.of_input(node, &name, &ty, preamble, value);
        self.functions.push(function);
        Some(quote!(#name))
    }

    /// The translations of expressions that are evaluated together. If one is refused, all are listed.
    pub(super) fn all_or_none<'s, T>(
        &mut self,
        node: &str,
        fields: impl Iterator<Item = (String, &'s str)>,
        results: Vec<Result<T, Refusal>>,
    ) -> Option<Vec<T>> {
        if results.iter().all(Result::is_ok) {
            return Some(results.into_iter().flatten().collect());
        }
        for ((field, source), result) in fields.zip(results) {
            let reason =
                result.err().map_or("it is evaluated with another that stays".into(), |it| it.0);
            self.leave_as_jinja(node, &field, source, reason);
        }
        None
    }

    fn of_input(
        &mut self,
        node: &Node,
        name: &Ident,
        gives: &Ty,
        preamble: TokenStream,
        value: TokenStream,
    ) -> TokenStream {
        let (takes, value) = (self.project.input_of(node), returning(value));
        let [takes, gives] = [&takes, gives].map(|ty| self.project.types.spell(ty));
        let body = quote!(#preamble #value);
        let (input, context) = (parameter("input", &body), parameter("ctx", &body));
        self.note_variables(&body);
        quote!(fn #name(#input: #takes, #context: &Ctx) -> Result<#gives> { #body })
    }

    /// Starts off the file of a `rust` node, and gives the node that calls into it.
    pub(super) fn hand_written(&mut self, node: &Node, name: &Ident) -> TokenStream {
        let ports = [self.project.input_of(node), self.project.output_of(node)];
        let [takes, gives] = ports.map(|ty| self.project.types.spell(&ty));
        let path = format!("{}/{name}.rs", self.project.modules[&*self.graph.file]);
        let message = format!("src/{path} has not been written yet");
        let items = vec![quote! {
            /// Runs the node. Its `Ctx` reaches the state, the effect ledger and questions.
            pub(super) async fn run(_input: #takes, _ctx: Ctx) -> Result<#gives> {
                Err(Error::msg(#message))
            }
        }];
        let error = BTreeMap::from([("superstep".to_owned(), ["Error".to_owned()].into())]);
        let imports = imports::needed(&mentioned(&items), &self.project.types.names(), &error);
        let about = node
            .common
            .description
            .as_deref()
            .map_or_else(|| format!("The node {:?}.", node.name), str::to_owned);
        self.project.stubs.insert(path, SourceFile { about, imports, items });
        self.submodules.insert(name.clone());
        let key = name.to_string();
        // `self` keeps the module apart from a crate of that name.
        quote!(node(self::#name::run).implementation(#key))
    }
}
