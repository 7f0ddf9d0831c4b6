use superstep_graph::*;

fn main() {
    let mut graph = Graph::<String, String>::new("g");
    let length = graph.add("length", map(|text: String| text.len()));
    let shout = graph.add("shout", map(|text: String| text.to_uppercase()));
    graph.edge(length, shout);
}
