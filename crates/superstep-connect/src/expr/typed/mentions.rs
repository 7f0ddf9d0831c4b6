//! The places where an expression names a field.

use std::ops::Range;

use superstep_core::schema::{Schema, Type};

use super::results::{attribute, item_of};
use super::{Form, Term};

/// One naming of a field: `order.total`, `order['total']`, `'total' in order` or
/// `orders | sum(attribute='total')`.
#[derive(Clone, Debug)]
pub struct Mention {
    /// The type that should have the field.
    pub holder: Schema,
    /// The value that should have it, as written, if that is a plain path such as `input.order`.
    pub path: Option<String>,
    /// The field's name.
    pub name: String,
    /// The bytes of the source that spell it.
    pub at: Range<usize>,
}

impl Term {
    /// Every field that this term or one inside it names.
    pub fn mentions(&self) -> Vec<Mention> {
        self.all().flat_map(Self::own_mentions).collect()
    }

    fn own_mentions(&self) -> Vec<Mention> {
        let of_value = |of: &Term, (name, at): (&str, Range<usize>)| Mention {
            holder: of.schema.clone(),
            path: of.path(),
            name: name.into(),
            at,
        };
        match &self.form {
            Form::Field { of, name, at } => vec![of_value(of, (name, at.clone()))],
            Form::Binary { op: "in", left, right }
                if matches!(right.schema.present().shape(), Type::Record(_) | Type::Union(_)) =>
            {
                Vec::from_iter(left.literal().map(|name| of_value(right, name)))
            }
            Form::Filter { name, of, args } if name == "attr" => {
                let name = args.first().and_then(|arg| arg.value.literal());
                Vec::from_iter(name.map(|name| of_value(of, name)))
            }
            Form::Filter { name, of, args } => attribute(name, args)
                .and_then(Term::literal)
                .map(|(paths, at)| along(&item_of(&of.schema), paths, at.start))
                .unwrap_or_default(),
            _ => Vec::new(),
        }
    }

    fn path(&self) -> Option<String> {
        match &self.form {
            Form::Variable { name, .. } => Some(name.clone()),
            Form::Field { of, name, .. } => Some(format!("{}.{name}", of.path()?)),
            _ => None,
        }
    }
}

/// The fields in `'a.b, c'`, which starts at the byte `start`.
fn along(item: &Schema, paths: &str, start: usize) -> Vec<Mention> {
    let mut mentions = Vec::new();
    for path in paths.split(',') {
        let mut holder = item.clone();
        for name in path.trim().split_terminator('.') {
            let from = start + name.as_ptr().addr() - paths.as_ptr().addr();
            let next = holder.child(name).unwrap_or_default();
            mentions.push(Mention {
                holder,
                path: None,
                name: name.into(),
                at: from..from + name.len(),
            });
            holder = next;
        }
    }
    mentions
}
