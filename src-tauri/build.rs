//! Generates the window's configuration and permissions.

fn main() -> std::io::Result<()> {
    // Tauri refuses to compile without this folder, and `cargo test` should not need Node.
    std::fs::create_dir_all("../ui/dist")?;
    println!("cargo::rerun-if-changed=../ui/dist");
    tauri_build::build();
    Ok(())
}
