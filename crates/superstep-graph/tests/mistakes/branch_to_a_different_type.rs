use superstep_graph::*;

fn main() {
    let mut graph = Graph::<u32, String>::new("g");
    let (start, end) = (graph.start(), graph.end());
    graph.branch(start).when(|n, _| *n > 9, end);
}
