//! Builds all the exports that the tests run, as one Cargo workspace on one carried runtime.
//!
//! Apart, each would have its own features and so its own build of every dependency.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use std::{env, fs};

use superstep_export::Choices;
use tempfile::TempDir;

use crate::{EVERY_KIND, REFUND, Source, examples, expressions};

/// The function of the `rust` node in the graph that has every kind.
const HAND_WRITTEN: &str = "use superstep::{Ctx, Result};

use crate::types::Key;

pub(super) async fn run(price: f64, _: Ctx) -> Result<Key> {
    Ok(Key { id: 1 + i64::from(price > 2.0) })
}
";

/// The one crate that is built with its server.
pub(crate) const SERVED: &str = "refund-risk";

pub(crate) struct Batch {
    folder: PathBuf,
}

/// The crates have passed `cargo fmt --check`, clippy with warnings denied, and `cargo test`.
pub(crate) static BATCH: LazyLock<Batch> = LazyLock::new(|| {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("exports");
    // This one is updated in place, so that Cargo finds an unchanged runtime as it left it.
    let carrier = root.join("carrier");
    Source::open(REFUND).export(&carrier).unwrap();

    let batch = Batch { folder: root.join("batch") };
    fs::remove_dir_all(&batch.folder).ok();
    let runtime = Some(carrier.join("runtime").display().to_string());
    let (choices, mut members) = (Choices { runtime, ..Choices::default() }, examples());
    members.push(("every-kind".into(), Source::open(EVERY_KIND)));
    members.push(("random".into(), Source::of(&expressions::graph())));
    let mut shared = String::new();
    for (name, source) in &members {
        source.export_with(&batch.member(name), &choices).unwrap();
        let manifest = batch.member(name).join("Cargo.toml");
        let text = fs::read_to_string(&manifest).unwrap();
        let (own, workspace) = text.split_once("[workspace]").unwrap();
        // Clippy has opinions on expressions such as `1 == 1`; the compiler's warnings still count.
        let lints = if name == "random" { "[lints.clippy]\nall = \"allow\"\n" } else { "" };
        fs::write(manifest, format!("{own}{lints}")).unwrap();
        shared = workspace.to_owned();
    }
    let names = Vec::from_iter(members.iter().map(|(name, _)| name));
    let workspace = format!("[workspace]\nresolver = \"3\"\nmembers = {names:?}\n{shared}");
    fs::write(batch.folder.join("Cargo.toml"), workspace).unwrap();
    fs::copy(carrier.join("Cargo.lock"), batch.folder.join("Cargo.lock")).unwrap();

    cargo(&batch.folder, &["fmt", "--check"]);
    fs::write(batch.member("every-kind").join("src/every_kind/by_hand.rs"), HAND_WRITTEN).unwrap();
    fs::write(batch.member("random").join("src/main.rs"), expressions::DRIVER).unwrap();
    let serve = format!("--features={SERVED}/serve");
    cargo(
        &batch.folder,
        &["test", "--offline", "--workspace", "--test=cases", "--no-fail-fast", &serve],
    );
    batch
});

impl Batch {
    pub(crate) fn member(&self, name: &str) -> PathBuf {
        self.folder.join(name)
    }

    pub(crate) fn binary(&self, name: &str) -> Command {
        let manifest = fs::read_to_string(self.member(name).join("Cargo.toml")).unwrap();
        Command::new(target().join("debug").join(manifest.split('"').nth(1).unwrap()))
    }

    pub(crate) fn server(&self) -> Command {
        Command::new(target().join("debug").join(format!("{SERVED}-server")))
    }

    /// A crate's connections and documents in a new folder, so that a run has its own databases.
    /// Connections that need a server get this one.
    pub(crate) fn deploy(&self, name: &str, server: &str) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        copy(&self.member(name), folder.path());
        let file = folder.path().join("superstep.json");
        let settings = fs::read_to_string(&file).unwrap();
        fs::write(&file, settings.replace("http://127.0.0.1:1", server)).unwrap();
        folder
    }
}

fn copy(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path().is_dir() {
            true => copy(&entry.path(), &to.join(entry.file_name())),
            false => drop(fs::copy(entry.path(), to.join(entry.file_name())).unwrap()),
        }
    }
}

fn target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// Runs Cargo with this workspace's target folder. Clippy compiles the folder's own crates, so
/// that linting them needs no second build of their dependencies.
pub(crate) fn cargo(folder: &Path, arguments: &[&str]) -> String {
    let output = Command::new(env!("CARGO"))
        .args(arguments)
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", target())
        .env("RUSTC_WORKSPACE_WRAPPER", Path::new(env!("CARGO")).with_file_name("clippy-driver"))
        .env("CLIPPY_ARGS", "-Dwarnings")
        .output()
        .unwrap();
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(
        output.status.success(),
        "cargo {arguments:?} in {}:\n{stderr}\n{stdout}",
        folder.display()
    );
    stdout.into_owned()
}

/// What the batch cannot show: that each crate's own features are enough.
#[test]
#[ignore = "builds the dependencies anew for each set of features"]
fn each_example_builds_alone_in_a_new_folder() {
    for (name, source) in examples() {
        let folder = tempfile::tempdir().unwrap();
        source.export(folder.path()).unwrap();
        println!("{name}");
        cargo(folder.path(), &["test", "--offline"]);
    }
}
