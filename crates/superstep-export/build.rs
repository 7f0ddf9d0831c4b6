//! Embeds the runtime crates, so that an installed Superstep can put them in an export.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

const RUNTIME_CRATES: [&str; 7] = [
    "superstep",
    "superstep-agent",
    "superstep-connect",
    "superstep-core",
    "superstep-graph",
    "superstep-serve",
    "superstep-store",
];

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> Outcome {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let mut files = vec![("Cargo.toml".to_owned(), workspace_manifest(&root)?)];
    for name in RUNTIME_CRATES {
        let folder = format!("crates/{name}");
        files.push((format!("{folder}/Cargo.toml"), crate_manifest(&root.join(&folder))?));
        add_folder(&root, &format!("{folder}/src"), &mut files)?;
    }
    for licence in ["LICENSE-APACHE", "LICENSE-MIT"] {
        files.push((licence.to_owned(), read(&root.join(licence))?));
    }
    files.sort();

    let mut table = String::from("&[");
    files.iter().try_for_each(|(path, text)| writeln!(table, "({path:?}, {text:?}),"))?;
    fs::write(out.join("runtime.rs"), table + "]")?;
    fs::write(out.join("Cargo.lock"), read(&root.join("Cargo.lock"))?)?;
    Ok(())
}

fn read(path: &Path) -> io::Result<String> {
    println!("cargo::rerun-if-changed={}", path.display());
    fs::read_to_string(path)
}

fn add_folder(root: &Path, folder: &str, files: &mut Vec<(String, String)>) -> Outcome {
    println!("cargo::rerun-if-changed={}", root.join(folder).display());
    for entry in fs::read_dir(root.join(folder))? {
        let entry = entry?;
        let path = format!("{folder}/{}", entry.file_name().display());
        if entry.file_type()?.is_dir() {
            add_folder(root, &path, files)?;
        } else if [".rs", ".sql", ".md", ".txt", ".jinja"].iter().any(|it| path.ends_with(it)) {
            files.push((path, fs::read_to_string(entry.path())?));
        }
    }
    Ok(())
}

/// The `[workspace]` that the runtime crates inherit from, with only them as members.
fn workspace_manifest(root: &Path) -> Outcome<String> {
    let mut manifest: toml::Table = read(&root.join("Cargo.toml"))?.parse()?;
    manifest.retain(|key, _| key == "workspace");
    manifest["workspace"]["members"] = vec!["crates/*"].into();
    if let Some(dependencies) = manifest["workspace"]["dependencies"].as_table_mut() {
        dependencies
            .retain(|name, source| source.get("path").is_none() || RUNTIME_CRATES.contains(&name));
    }
    Ok(manifest.to_string())
}

/// A crate's manifest without the tests, examples and benchmarks that stay behind.
fn crate_manifest(folder: &Path) -> Outcome<String> {
    let mut manifest: toml::Table = read(&folder.join("Cargo.toml"))?.parse()?;
    manifest.retain(|key, _| !["dev-dependencies", "test", "example", "bench"].contains(&key));
    Ok(manifest.to_string())
}
