//! Keeps the UI's generated types in step with the commands.

use std::{env, fs};

use specta_typescript::Typescript;

const BINDINGS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../ui/src/bindings.ts");
const UPDATE: &str = "UPDATE_BINDINGS=1 cargo test --workspace --test bindings";

#[test]
fn the_generated_bindings_are_current() {
    let folder = tempfile::tempdir().unwrap();
    let fresh = folder.path().join("bindings.ts");
    let typescript = Typescript::default().header(format!("// To rewrite this file: {UPDATE}"));
    superstep_app::bridge().export(typescript, &fresh).unwrap();
    if env::var_os("UPDATE_BINDINGS").is_some() {
        fs::copy(&fresh, BINDINGS).unwrap();
    }
    let [fresh, stored] = [fresh, BINDINGS.into()].map(|file| fs::read_to_string(file).unwrap());
    assert!(fresh.lines().eq(stored.lines()), "ui/src/bindings.ts is stale; run `{UPDATE}`");
}
