// A Rust toolchain new enough for the workspace, and where cargo puts what it builds.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, join } from "node:path";
import { fail, isAtLeast, output, root, run, say } from "./shell.js";

export function ensureRust() {
  const needed = readFileSync(join(root, "Cargo.toml"), "utf8").match(/rust-version = "(.+)"/)[1];
  const isReady = () => isAtLeast(output("cargo", ["--version"]) ?? "0.0", needed);
  if (isReady()) return;

  // rustup's folder goes first: it may be off the PATH, or behind a distribution's older cargo.
  const cargoHome = process.env.CARGO_HOME ?? join(homedir(), ".cargo");
  process.env.PATH = join(cargoHome, "bin") + delimiter + process.env.PATH;
  if (isReady()) return;

  if (!output("rustup", ["--version"])) installRustup(needed);
  say(`Using Rust ${needed} from rustup. Your default toolchain stays as it is.`);
  run("rustup", ["toolchain", "install", needed, "--no-self-update"]);
  process.env.RUSTUP_TOOLCHAIN = needed;
}

function installRustup(needed) {
  say(`Rust ${needed} or newer is needed. Installing rustup, Rust's installer, for this user.`);
  const installer =
    process.platform !== "win32" &&
    output("curl", ["--proto", "=https", "--tlsv1.2", "-sSf", "https://sh.rustup.rs"]);
  if (!installer) {
    fail(`Could not fetch rustup. Install Rust ${needed} from https://rustup.rs, then try again.`);
  }
  run("sh", ["-s", "--", "-y", "--no-modify-path", "--default-toolchain", needed], {
    input: installer,
    stdio: ["pipe", "inherit", "inherit"],
  });
}

/** The path of a binary, wherever the user's cargo settings put the target folder. */
export function binaryPath(name, profile = "debug") {
  const metadata = output("cargo", ["metadata", "--no-deps", "--format-version", "1"]);
  if (!metadata) fail("`cargo metadata` failed. Run it to see why.");
  const file = process.platform === "win32" ? `${name}.exe` : name;
  return join(JSON.parse(metadata).target_directory, profile, file);
}
