//! `init`.

use std::fs;

use crate::sandbox::Sandbox;

#[test]
fn the_example_workspace_is_written_and_passes_its_own_tests() {
    let sandbox = Sandbox::new();
    for _ in 0..2 {
        assert_eq!(sandbox.human(&["init", "my café/shop"]).code, Some(0));
    }
    let flow = "my café/shop/refund-risk.graph.json";
    assert_eq!(sandbox.json(&["run", flow, "--sample", "Low risk"]).output()["stage"], "adopted");
    assert_eq!(sandbox.human(&["test", "my café/shop"]).code, Some(0));
}

#[test]
fn a_file_in_the_way_is_kept_and_nothing_is_written() {
    let sandbox = Sandbox::new();
    fs::write(sandbox.path("shop.sql"), "-- mine").unwrap();
    sandbox.human(&["init", "."]).assert_refused(&["shop.sql"]);
    assert_eq!(fs::read_to_string(sandbox.path("shop.sql")).unwrap(), "-- mine");
    assert!(!sandbox.path("order.graph.json").exists());
}
