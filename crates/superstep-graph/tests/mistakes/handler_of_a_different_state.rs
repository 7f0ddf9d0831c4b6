use superstep_graph::*;

#[derive(Clone, serde::Serialize, serde::Deserialize)]
struct Cart {
    total: u32,
}

fn main() {
    let mut graph = Graph::<u32, u32>::new("stateless");
    graph.update(graph.start(), |cents, state| {
        state.set(field!(Cart.total), *cents);
        Ok(())
    });
}
