use superstep_graph::*;

fn main() {
    let mut graph = Graph::<u32, u32>::new("g");
    graph.add("double", |n: u32| n * 2);
}
