//! The type of each operator's and filter's result.

use std::sync::LazyLock;

use superstep_core::Json;
use superstep_core::schema::{Schema, Type, Types};

use super::{Argument, Form, Term};

/// The filters worth offering to someone who types, each with what it does.
pub const FILTERS: [(&str, &str); 37] = [
    ("abs", "the number without its sign"),
    ("batch", "batch(3): lists of at most that many items"),
    ("bool", "whether the value counts as true"),
    ("capitalize", "the text with only its first letter in upper case"),
    ("default", "default(0): a value to use if this one is undefined"),
    ("first", "the first item"),
    ("float", "the value as a number"),
    ("format", "'%.2f' | format(x): values written into this text"),
    ("fromjson", "the value that JSON text holds"),
    ("groupby", "groupby('field'): pairs of a value and the items that have it"),
    ("indent", "indent(2): the text with its later lines indented"),
    ("int", "the value as a whole number"),
    ("items", "the pairs of key and value"),
    ("join", "join(', '): the items as one text"),
    ("last", "the last item"),
    ("length", "how many items or characters there are"),
    ("lines", "the lines of a text"),
    ("list", "the items as a list"),
    ("lower", "the text in lower case"),
    ("map", "map(attribute='field'): one field of each item"),
    ("max", "the greatest item"),
    ("min", "the least item"),
    ("reject", "reject('none'): the items that fail a test"),
    ("rejectattr", "rejectattr('field', 'eq', 1): the items whose field fails a test"),
    ("replace", "replace('a', 'b'): the text with one part swapped for another"),
    ("reverse", "the items backwards"),
    ("round", "round(2): the number to that many decimals"),
    ("select", "select('odd'): the items that pass a test"),
    ("selectattr", "selectattr('field', 'eq', 1): the items whose field passes a test"),
    ("sort", "sort(attribute='field'): the items in order"),
    ("split", "split(','): the parts of a text"),
    ("string", "the value as text"),
    ("sum", "sum(attribute='field'): the total"),
    ("tojson", "the value as JSON text"),
    ("trim", "the text without space at either end"),
    ("unique", "the items without repeats"),
    ("upper", "the text in upper case"),
];

/// The same for tests, which follow `is`.
pub const TESTS: [(&str, &str); 13] = [
    ("boolean", "true or false"),
    ("defined", "present, even if null"),
    ("divisibleby", "divisibleby(3): a multiple of that"),
    ("endingwith", "endingwith('a'): text that ends so"),
    ("even", "an even number"),
    ("mapping", "a record or a map"),
    ("none", "null or absent"),
    ("number", "a number"),
    ("odd", "an odd number"),
    ("sequence", "a list"),
    ("startingwith", "startingwith('a'): text that starts so"),
    ("string", "text"),
    ("undefined", "absent"),
];

/// `set` after `set` can wrap a value in itself, so a type that grows past this is `any`.
const MOST_PARTS: usize = 200;

fn scalar(name: &str) -> Schema {
    static BUILT_IN: LazyLock<Types> = LazyLock::new(Types::default);
    BUILT_IN.get(name).unwrap_or_default()
}

pub(super) fn typed(form: Form) -> Term {
    let may_be_absent = match &form {
        Form::Field { of, name, .. } => {
            let field = of.schema.field(name);
            of.may_be_absent
                || matches!(of.schema.shape(), Type::Optional(_))
                || !field.is_some_and(|field| field.required || field.default.is_some())
        }
        Form::Item { .. } | Form::If { otherwise: None, .. } => true,
        Form::If { then, otherwise: Some(other), .. } => then.may_be_absent || other.may_be_absent,
        Form::Binary { op: "and" | "or", right, .. } => right.may_be_absent,
        Form::Filter { name, args, .. } => match (&**name, args.first()) {
            ("default" | "d", Some(fallback)) => fallback.value.may_be_absent,
            _ => matches!(&**name, "first" | "last" | "min" | "max" | "attr"),
        },
        _ => false,
    };
    let (schema, wraps) =
        (schema_of(&form), matches!(form, Form::List(_) | Form::Map(_) | Form::Filter { .. }));
    let schema = if wraps && parts(schema.ty()) > MOST_PARTS { Schema::any() } else { schema };
    Term { form, schema, may_be_absent }
}

fn parts(ty: &Type) -> usize {
    1 + match ty {
        Type::List(inner) | Type::Map(inner) | Type::Optional(inner) => parts(inner),
        Type::Record(record) => record.fields.values().map(|field| parts(&field.ty)).sum(),
        _ => 0,
    }
}

fn schema_of(form: &Form) -> Schema {
    match form {
        Form::Constant { value, .. } => match value {
            Json::Bool(_) => scalar("boolean"),
            Json::String(_) => scalar("string"),
            Json::Number(number) => scalar(if number.is_f64() { "number" } else { "integer" }),
            _ => Schema::new(Type::Null.to_json()).unwrap_or_default(),
        },
        Form::Field { of, name, .. } => of.schema.child(name).unwrap_or_default(),
        Form::Item { of, .. } => match of.schema.present().shape() {
            Type::Map(_) => of.schema.child("").unwrap_or_default(),
            Type::List(_) | Type::String => item_of(&of.schema),
            _ => Schema::any(),
        },
        Form::Slice { of, .. } => same_sequence(&of.schema),
        Form::List(items) => {
            items.iter().map(|item| item.schema.clone()).reduce(either).unwrap_or_default().list()
        }
        Form::Map(entries) => {
            let fields = entries.iter().map(|(key, it)| Some((key.literal()?.0, &it.schema, true)));
            let fields = fields.collect::<Option<Vec<_>>>().filter(|fields| !fields.is_empty());
            fields.map(Schema::record).unwrap_or_default()
        }
        Form::Not(_) | Form::Chain { .. } | Form::Test { .. } => scalar("boolean"),
        Form::Negate(of) => arithmetic(&of.schema, &of.schema),
        Form::Binary { op, left, right } => binary(op, &left.schema, &right.schema),
        Form::If { then, otherwise, .. } => {
            otherwise.iter().map(|it| it.schema.clone()).fold(then.schema.clone(), either)
        }
        Form::Filter { name, of, args } => filter(name, &of.schema, args),
        Form::Call { of, .. } => match &of.form {
            Form::Variable { name, is_local: false, .. } if name == "range" => scalar("integer[]"),
            _ => Schema::any(),
        },
        Form::Variable { .. } => Schema::any(),
    }
}

fn binary(op: &str, left: &Schema, right: &Schema) -> Schema {
    match (op, left.shape(), right.shape()) {
        ("~", ..) | ("+", Type::String | Type::Enum(_), Type::String | Type::Enum(_)) => {
            scalar("string")
        }
        ("+", Type::List(_), Type::List(_)) => either(item_of(left), item_of(right)).list(),
        ("/" | "**", ..) => arithmetic(&arithmetic(left, right), &scalar("number")),
        ("+" | "-" | "*" | "//" | "%", ..) => arithmetic(left, right),
        ("or", ..) => either(left.present(), right.clone()),
        ("and", ..) => either(left.clone(), right.clone()),
        _ => scalar("boolean"),
    }
}

fn arithmetic(left: &Schema, right: &Schema) -> Schema {
    match (left.present().shape(), right.present().shape()) {
        (Type::Integer, Type::Integer) => scalar("integer"),
        (Type::Integer | Type::Number, Type::Integer | Type::Number) => scalar("number"),
        _ => Schema::any(),
    }
}

/// A type that holds the values of both.
fn either(one: Schema, other: Schema) -> Schema {
    match (one.shape(), other.shape()) {
        _ if one == other => one,
        (Type::Null, _) => other.optional(),
        (_, Type::Null) => one.optional(),
        (Type::Optional(_), _) | (_, Type::Optional(_)) => {
            either(one.present(), other.present()).optional()
        }
        (Type::String | Type::Enum(_), Type::String | Type::Enum(_)) => scalar("string"),
        _ => arithmetic(&one, &other),
    }
}

/// What a loop over a value gives.
pub(super) fn item_of(whole: &Schema) -> Schema {
    match whole.present().shape() {
        Type::List(_) => whole.child("0").unwrap_or_default(),
        Type::String | Type::Enum(_) | Type::Map(_) | Type::Record(_) => scalar("string"),
        _ => Schema::any(),
    }
}

fn same_sequence(whole: &Schema) -> Schema {
    match whole.present().shape() {
        Type::List(_) => item_of(whole).list(),
        Type::String | Type::Enum(_) => scalar("string"),
        _ => Schema::any(),
    }
}

/// The argument that names a field of each item, such as `'price'` in `sum(attribute='price')`.
pub(super) fn attribute<'a>(filter: &str, args: &'a [Argument]) -> Option<&'a Term> {
    let named = args.iter().find(|arg| arg.name.as_deref() == Some("attribute"));
    let comes_first = matches!(filter, "selectattr" | "rejectattr" | "groupby" | "sum");
    let first = args.first().filter(|arg| comes_first && arg.name.is_none());
    named.or(first).map(|arg| &arg.value)
}

fn filter(name: &str, of: &Schema, args: &[Argument]) -> Schema {
    let picked = || match attribute(name, args) {
        Some(path) => path.literal().and_then(|(path, _)| item_of(of).at(path).ok()),
        None => Some(item_of(of)),
    };
    match name {
        "capitalize" | "e" | "escape" | "format" | "indent" | "join" | "lower" | "pprint"
        | "replace" | "string" | "title" | "tojson" | "trim" | "upper" | "urlencode" => {
            scalar("string")
        }
        "length" | "count" | "int" => scalar("integer"),
        "float" => scalar("number"),
        "bool" => scalar("boolean"),
        "split" | "lines" => scalar("string[]"),
        "abs" | "round" => arithmetic(of, of),
        "sum" if args.len() == usize::from(attribute(name, args).is_some()) => {
            picked().map(|term| arithmetic(&term, &term)).unwrap_or_default()
        }
        "first" | "last" | "min" | "max" => item_of(of),
        "list" | "sort" | "unique" | "select" | "reject" | "selectattr" | "rejectattr" => {
            item_of(of).list()
        }
        "reverse" => same_sequence(of),
        "batch" | "slice" if args.len() == 1 => item_of(of).list().list(),
        "map" if args.len() == 1 && args[0].name.is_some() => picked().unwrap_or_default().list(),
        "default" | "d" => match args {
            [] => either(of.clone(), scalar("string")),
            [Argument { value: Term { form: Form::List(items), .. }, .. }, ..]
                if items.is_empty() && matches!(of.shape(), Type::List(_)) =>
            {
                same_sequence(of)
            }
            [fallback] => either(of.clone(), fallback.value.schema.clone()),
            [fallback, when_empty, ..] => {
                let drops_null =
                    matches!(when_empty.value.form, Form::Constant { value: Json::Bool(true), .. });
                either(
                    if drops_null { of.present() } else { of.clone() },
                    fallback.value.schema.clone(),
                )
            }
        },
        _ => Schema::any(),
    }
}
