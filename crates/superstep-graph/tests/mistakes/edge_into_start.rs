use superstep_graph::*;

fn main() {
    let mut graph = Graph::<String, String>::new("g");
    let shout = graph.add("shout", map(|text: String| text.to_uppercase()));
    graph.edge(shout, graph.start());
}
