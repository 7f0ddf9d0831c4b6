// Builds each contestant. One is `{ name, command(workload) }`, or `{ name, why }` if it cannot run.
import { spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { binaryPath } from "../scripts/rust.js";
import { root, run, say } from "../scripts/shell.js";

export const RELEASE = dirname(binaryPath("superstep", "release"));
const TARGET = dirname(RELEASE);
const WORK = join(TARGET, "bench");
const PEERS = join(root, "bench/peers");
const built = (name) => join(RELEASE, name);
const plain = ({ name, size }) => [name, `${size}`];
const crateOf = ({ name, size }) => `${name.replace("-", "_")}_${size}`;

/** Why one of the steps failed, if one did. */
function attempt(folder, ...steps) {
  for (const [program, ...args] of steps) {
    const env = { ...process.env, CARGO_TARGET_DIR: join(WORK, "peers") };
    const { status, error } = spawnSync(program, args, {
      cwd: join(PEERS, folder),
      env,
      stdio: "inherit",
    });
    if (status !== 0) return error?.message ?? `\`${program} ${args[0]}\` failed`;
  }
}

export function peers() {
  say("Building the peers");
  mkdirSync(WORK, { recursive: true });
  const [eino, python] = [join(WORK, "eino"), join(WORK, "python/bin/python")];
  const install = [python, "-m", "pip", "install", "--quiet", "--requirement", "requirements.txt"];
  const rust = attempt("rust", ["cargo", "build", "--release", "--locked"]);
  return [
    {
      name: "Eino",
      why: attempt("eino", ["go", "build", "-o", eino, "."]),
      command: (it) => [eino, ...plain(it)],
    },
    {
      name: "LangGraph",
      why: attempt("langgraph", ["python3", "-m", "venv", join(WORK, "python")], install),
      command: (it) => [python, join(PEERS, "langgraph/main.py"), ...plain(it)],
    },
    ...["adk-graph", "juncture", "graph-flow"].map((name) => ({
      name,
      why: rust,
      command: (it) => [join(WORK, "peers/release/peers"), name, ...plain(it)],
    })),
  ];
}

/** Writes a workload's workspace, and gives its graph's path, its input and its expected output. */
function write(workload) {
  const { graph, models = {}, input = 0, expected } = workload.file(workload.size);
  const [folder, name] = [join(WORK, "graphs", crateOf(workload)), crateOf(workload)];
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "superstep.json"), JSON.stringify({ version: 1, models }));
  writeFileSync(join(folder, "main.graph.json"), JSON.stringify({ version: 1, name, ...graph }));
  return [join(folder, "main.graph.json"), JSON.stringify(input), JSON.stringify(expected)];
}

/** One program around all the exported crates, driven by the same code as the typed workloads. */
function buildExports(files) {
  const folder = join(WORK, "exported");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(join(folder, "all/src"), { recursive: true });
  const crates = [...files].map(([workload, [graph]]) => {
    run(built("superstep"), [
      "export",
      graph,
      "--out",
      join(folder, crateOf(workload)),
      "--runtime",
      root,
    ]);
    return crateOf(workload);
  });
  const path = (...parts) => JSON.stringify(join(...parts));
  writeFileSync(
    join(folder, "all/Cargo.toml"),
    `package = { name = "exported", edition = "2024" }
    workspace = {}
    profile.release.lto = "thin"
    [dependencies]
    serde_json = "1"
    superstep = { path = ${path(root, "crates/superstep")}, default-features = false }
    tempfile = "3"
    tokio = "1"
    uuid = "1"
    ${crates.map((it) => `${it} = { path = "../${it}", package = "${it.replaceAll("_", "-")}" }`).join("\n")}`,
  );
  copyFileSync(join(root, "Cargo.lock"), join(folder, "all/Cargo.lock"));
  const arm = (
    it,
  ) => `"${it}" => drive::drive(&a[1], a[2].parse()?, &${it}::build(&connections)?.compile()?,
    serde_json::from_str(&a[4])?, serde_json::from_str(&a[5])?).await,`;
  writeFileSync(
    join(folder, "all/src/main.rs"),
    `#[path = ${path(root, "bench/src/drive.rs")}] mod drive;
    #[allow(dead_code)] #[path = ${path(root, "bench/src/timing.rs")}] mod timing;
    #[tokio::main] async fn main() -> superstep::Result<()> { tokio::spawn(async {
      let a = Vec::from_iter(std::env::args());
      let connections = superstep::Connections::find(&a[3])?;
      Ok(match a[6].as_str() { ${crates.map(arm).join("\n")} _ => {} })
    }).await? }`,
  );
  run("cargo", ["build", "--release", "--target-dir", TARGET], { cwd: join(folder, "all") });
}

export const typed = {
  name: "Superstep",
  command: (it) => [built("superstep-bench"), ...plain(it)],
};

export function otherInterfaces(workloads, isBuilt) {
  const files = new Map(workloads.filter((it) => it.file).map((it) => [it, write(it)]));
  if (files.size > 0 && !isBuilt) buildExports(files);
  const onFile = (program, last) => (it) =>
    files.has(it) && [program, ...plain(it), ...files.get(it), ...last(it)];
  const whole = onFile(join(root, "bench/command.js"), () => [built("superstep")]);
  return [
    { name: "graph file", command: onFile(built("superstep-bench"), () => []) },
    { name: "exported", command: onFile(built("exported"), (it) => [crateOf(it)]) },
    { name: "command", command: (it) => it.commands && [process.execPath, ...whole(it)] },
  ];
}
