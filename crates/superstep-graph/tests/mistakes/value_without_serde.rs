use superstep_graph::*;

#[derive(Clone)]
struct Order;

fn main() {
    let _ = map(|_: u32| Order);
}
