//! A node's `set` and `append`.

use proc_macro2::TokenStream;
use quote::quote;
use superstep_core::schema::{Schema, Type};
use superstep_file::model::Node;

use super::{Module, parameter};
use crate::translate::{Moment, Translated, Translator, assignable, refuse};
use crate::types::{Shape, Ty};

/// `set` or `append`, the state's field, and the expression.
type Write<'a> = (&'static str, &'a str, &'a str);

/// How to call for one write, and the type of value that it takes.
enum Target {
    Field(TokenStream, Ty),
    Untyped,
}

impl Module<'_, '_> {
    /// The statement that gives the node its handler, if it has one.
    pub(super) fn updates(&mut self, node: &Node) -> Option<TokenStream> {
        let sections = [("set", &node.common.set), ("append", &node.common.append)];
        let writes = sections.into_iter().flat_map(|(section, writes)| {
            writes.iter().map(move |(field, source)| (section, &**field, &**source))
        });
        let writes: Vec<Write<'_>> = writes.collect();
        let handle = node.updates_state().then(|| self.handles[&*node.name].clone())?;

        let targets: Vec<_> = writes.iter().map(|write| self.write_target(write)).collect();
        let mut translator = Translator::new(self.project, self.graph, Moment::After(&node.name));
        let takes = translator.output_parameter(&node.name);
        let results = writes
            .iter()
            .zip(targets)
            .map(|(write, target)| statement(&mut translator, write, target?));
        let results: Vec<_> = results.collect();
        let preamble = translator.preamble(&results.iter().flatten().cloned().collect());
        let fields =
            writes.iter().map(|(section, field, source)| (format!("{section}.{field}"), *source));
        let Some(statements) = self.all_or_none(&node.name, fields, results) else {
            let updates = self.jinja_updates(&writes);
            return Some(quote!(graph.update(#handle, #updates.handler());));
        };

        let (name, body) = (
            self.names.snake(&format!("after {handle}"), "node"),
            quote!(#preamble #(#statements)*),
        );
        let (output, state) = (parameter("output", &body), self.state_type());
        self.note_variables(&body);
        self.functions.push(quote!(fn #name(#output: #takes, state: &mut State<#state>) -> Result<()> { #body Ok(()) }));
        Some(match self.project.sent_by(self.graph, &node.name) {
            Ty::Str | Ty::List(_) => {
                quote!(graph.update(#handle, |output, state| #name(output, state));)
            }
            _ => quote!(graph.update(#handle, #name);),
        })
    }

    fn write_target(&mut self, (section, key, _): &Write<'_>) -> Translated<Target> {
        let (schema, state) = (&self.graph.state.schema, self.project.state_of(self.graph));
        if schema.is_any() {
            return Ok(Target::Untyped);
        }
        let field = schema.at(key);
        let written = if *section == "set" { field } else { field.and_then(|list| list.at("0")) };
        if written.is_ok_and(|it| says_more_than_its_type(&it)) {
            return refuse("its field has constraints, which are checked with the expression");
        }
        let Some(Shape::Struct(members)) = self.project.types.shape(&state) else {
            return refuse("the state is not a struct");
        };
        let Some(member) = members.get(key) else {
            return refuse("its field is not one of the struct's");
        };
        let ty = match (*section, &member.ty) {
            ("set", _) => assignable(member)?,
            (_, Ty::List(item)) => item,
            _ => return refuse("the list that it adds to may be missing"),
        };
        let (state, name) = (self.project.types.spell(&state), &member.name);
        let renamed = if name == key { String::new() } else { format!(" as {key:?}") };
        let field = crate::source::verbatim(&format!("{state}.{name}{renamed}"));
        Ok(Target::Field(quote!(field!(#field)), ty.clone()))
    }

    fn jinja_updates(&self, writes: &[Write<'_>]) -> TokenStream {
        let calls = writes.iter().map(|(section, field, source)| {
            let method = quote::format_ident!("{section}");
            quote!(.#method(#field, #source)?)
        });
        let schema = self.project.schema(self.graph, &self.graph.state.schema);
        match self.graph.state.schema.is_any() {
            true => quote!(Updates::new() #(#calls)*),
            false => quote!(Updates::on(#schema) #(#calls)*),
        }
    }
}

/// Whether it has constraints, other than those that the library's own structs keep.
fn says_more_than_its_type(schema: &Schema) -> bool {
    if *schema.ty() == Type::Named("Message".into())
        || *schema.ty() == Type::Named("Document".into())
    {
        return false;
    }
    let mut json = schema.json().clone();
    for place in ["/$defs/Message", "/$defs/Document"] {
        json.pointer_mut(place).into_iter().for_each(|it| *it = serde_json::json!({}));
    }
    Schema::new(json).map_or(true, |rest| rest.is_constrained())
}

fn statement(
    translator: &mut Translator<'_, '_>,
    (section, key, source): &Write<'_>,
    target: Target,
) -> Translated<TokenStream> {
    let ty = if let Target::Field(_, ty) = &target { ty } else { &Ty::Json };
    let value = translator.expression(source, ty)?;
    let (binding, value) = translator.named(key, value);
    Ok(match target {
        Target::Field(field, _) => {
            let method = quote::format_ident!("{section}");
            quote!(#binding state.#method(#field, #value);)
        }
        Target::Untyped => {
            let operation = if *section == "set" { quote!(Set) } else { quote!(Append) };
            quote!(#binding state.apply(Update::json(Operation::#operation, #key, #value));)
        }
    })
}
