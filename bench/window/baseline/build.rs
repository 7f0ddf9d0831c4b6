//! Tauri embeds the page by way of `OUT_DIR`, which only a crate with a build script has.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
}
