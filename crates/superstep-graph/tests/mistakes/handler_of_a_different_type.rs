use superstep_graph::*;

fn main() {
    let mut graph = Graph::<String, usize, u8>::with_state("g", || 0);
    let length = graph.add("length", map(|text: String| text.len()));
    graph.update(length, |_text: &String, _| Ok(()));
}
