//! The code that makes one node: its body, and what goes round that.

use proc_macro2::{Ident, Literal, TokenStream};
use quote::quote;
use superstep_file::model::{Node, Wrapper, duration, variant};

use super::Module;
use super::names::{Body, Names};
use crate::source::{doc, mentioned};
use crate::translate::{can_fail, returning};

impl Module<'_, '_> {
    /// An expression for the node. `name` is for its function, if it needs one.
    pub(super) fn node(&mut self, node: &Node, name: &Ident, is_drawn: bool) -> TokenStream {
        let [input, output] = [self.project.input_of(node), self.project.output_of(node)];
        let (takes, gives) = match is_drawn {
            true => (
                self.project.received_by(self.graph, &node.name),
                self.project.sent_by(self.graph, &node.name),
            ),
            false => (input.clone(), output.clone()),
        };
        let [input, output, takes, gives] =
            [input, output, takes, gives].map(|ty| self.project.types.spell(&ty));

        let place = self.functions.len();
        let mut names = Names::new(self, node, name);
        let code = node.export(&mut names);
        let body = names.body;
        let (mut inner, mut outer) = (Vec::new(), Vec::new());
        for wrapper in node.wrappers() {
            let is_outer = !outer.is_empty()
                || matches!(wrapper, Wrapper::InputKey(_) | Wrapper::OutputKey(_));
            let call = match wrapper {
                Wrapper::CheckOutput
                    if body == Body::Function && !node.output.schema.is_constrained() =>
                {
                    continue;
                }
                Wrapper::CheckOutput if body == Body::Function => {
                    let schema = self.project.schema(self.graph, &node.output.schema);
                    self.traits.insert("CheckedOutput");
                    quote!(.cast::<#input, _>().check_output::<#output>(#schema))
                }
                Wrapper::OutputKey(key) => quote!(.output_key(#key).cast::<#takes, #gives>()),
                _ => self.wrapper(node, wrapper),
            };
            if is_outer { outer.push(call) } else { inner.push(call) }
        }

        let is_plain = inner.iter().chain(&outer).all(TokenStream::is_empty)
            && node.common.description.is_none();
        if body == Body::Function || (body == Body::Typed && is_plain && !can_fail(&code)) {
            return quote!(#code #(#inner)* #(#outer)*);
        }
        let (setup, value) = match outer.is_empty() {
            true => (quote!(), quote!(#code #(#inner)*)),
            false => (
                quote!(let built: NodeDef<#input, #output> = #code #(#inner)*;),
                quote!(built #(#outer)*),
            ),
        };
        let (function, call) = function(name, quote!(NodeDef<#takes, #gives>), setup, value);
        let doc = doc(node.common.description.as_deref());
        self.functions.insert(place, quote!(#doc #function));
        call
    }

    fn wrapper(&mut self, node: &Node, wrapper: Wrapper<'_>) -> TokenStream {
        let input = self.checked_schema(&node.input);
        let output = self.project.schema(self.graph, &node.output.schema);
        let (described, is_typed) =
            (quote!(.schemas(#input, #output)), !node.output.schema.is_any());
        self.traits.extend((wrapper == Wrapper::CheckInput).then_some("CheckedInput"));
        self.traits.extend((wrapper == Wrapper::CheckOutput).then_some("CheckedOutput"));
        match wrapper {
            Wrapper::Effect(effect) => {
                // A result that a person supplies is checked against the schema.
                let (described, effect) = (is_typed.then_some(described), variant(effect));
                quote!(#described .effect(Effect::#effect))
            }
            Wrapper::CheckOutput => quote!(.check_output(#output)),
            Wrapper::NoteInput => quote!(.note_input()),
            Wrapper::CheckInput => quote!(.check_input(#input)),
            Wrapper::Schemas
                if (is_typed && self.mapped.contains(&*node.name))
                    || self.may_be_empty(&node.input) =>
            {
                described
            }
            Wrapper::Schemas => quote!(),
            Wrapper::InputKey(key) => quote!(.input_key(#key)),
            Wrapper::OutputKey(key) => quote!(.output_key(#key)),
            Wrapper::Retry(attempts) => {
                let attempts = Literal::u32_unsuffixed(attempts);
                quote!(.retry(#attempts))
            }
            Wrapper::Timeout(limit) => {
                let limit = duration(limit);
                quote!(.timeout(#limit))
            }
        }
    }
}

/// A function that gives `value` after `setup`, and a call to it. It takes `connections` and
/// returns a `Result` only if it needs to.
pub(super) fn function(
    name: &Ident,
    ty: TokenStream,
    setup: TokenStream,
    value: TokenStream,
) -> (TokenStream, TokenStream) {
    match can_fail(&setup) || can_fail(&value) {
        true => {
            let value = returning(value);
            let (function, call) = signed(name, quote!(Result<#ty>), quote!(#setup #value));
            (function, quote!(#call?))
        }
        false => signed(name, ty, quote!(#setup #value)),
    }
}

fn signed(name: &Ident, returns: TokenStream, body: TokenStream) -> (TokenStream, TokenStream) {
    let uses_connections = mentioned(std::slice::from_ref(&body)).contains("connections");
    let (parameter, argument) =
        uses_connections.then(|| (quote!(connections: &Connections), quote!(connections))).unzip();
    (quote!(fn #name(#parameter) -> #returns { #body }), quote!(#name(#argument)))
}
