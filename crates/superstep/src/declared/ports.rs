//! Typed ports: a value passes [`Schema::conform`] as JSON before anything reads it as a struct.

use superstep_core::schema::Schema;
use superstep_core::{Data, Error, ErrorKind, Json, Result, Value};
use superstep_graph::{Graph, NodeDef};

/// Checks a node's input against a schema. A stream is gathered to be checked.
pub trait CheckedInput {
    /// Fails the node unless its input fits, and drops the fields that the schema lacks.
    fn check_input(self, schema: Schema) -> Self;
}

/// Checks the output of a node that gives any JSON.
pub trait CheckedOutput<I> {
    /// Fails the node unless its output fits, and passes that on as a `T`.
    fn check_output<T: Data>(self, schema: Schema) -> NodeDef<I, T>;
}

impl<I: Data, O: Data> CheckedInput for NodeDef<I, O> {
    fn check_input(self, schema: Schema) -> Self {
        self.cast::<Json, O>().map_input(move |input, _| conform(&schema, input, "input")).cast()
    }
}

impl<I: Data> CheckedOutput<I> for NodeDef<I, Json> {
    fn check_output<T: Data>(self, schema: Schema) -> NodeDef<I, T> {
        self.map_output(move |output, _| Value::new(conform(&schema, output, "output")?).take())
    }
}

/// Checks a graph's own input and output against schemas, wherever the graph is run from.
pub trait CheckedEnds {
    /// Fails the run unless its input fits, and drops the fields that the schema lacks.
    fn check_input(&mut self, schema: Schema) -> &mut Self;

    /// The same for its output.
    fn check_output(&mut self, schema: Schema) -> &mut Self;
}

impl<I: Data, O: Data, S: Data> CheckedEnds for Graph<I, O, S> {
    fn check_input(&mut self, schema: Schema) -> &mut Self {
        self.after(self.start().erased(), move |input, _| conform(&schema, input, "graph's input"))
    }

    fn check_output(&mut self, schema: Schema) -> &mut Self {
        self.before(self.end().erased(), move |output, _| {
            conform(&schema, output, "graph's output")
        })
    }
}

fn conform(schema: &Schema, value: Json, port: &str) -> Result<Json> {
    schema.conform(value).map_err(|mismatch| {
        Error::new(ErrorKind::Type, format!("the {port} does not fit {schema}: {mismatch}"))
    })
}
