// `npm run package [-- --debug]`: one installer with the window, the command line and the examples.
// It prints the installer's folder last.
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import { copyExamples } from "./examples.js";
import { binaryPath } from "./rust.js";
import { cargo, setUp } from "./set-up.js";
import { output, root, run, say } from "./shell.js";

const FORMAT = { linux: "deb", darwin: "dmg", win32: "nsis" }[process.platform];
const isDebug = process.argv.includes("--debug");

setUp({ testing: false });
say("Building the programs");
cargo("build", "--bins", ...(isDebug ? [] : ["--release"]));
const [app, command] = ["superstep-app", "superstep"].map((name) =>
  binaryPath(name, isDebug ? "debug" : "release"),
);

say("Packing them");
// Tauri writes to the program that it packs, so it is given a target folder of copies.
const staged = join(dirname(app), isDebug ? "../package-debug" : "../package");
rmSync(staged, { recursive: true, force: true });
mkdirSync(join(staged, "release"), { recursive: true });
copyFileSync(app, join(staged, "release", basename(app)));
copyExamples(join(staged, "examples"));
// It finds a second program by a name that ends in the host's, and installs it without that.
const host = output("rustc", ["--print", "host-tuple"]).trim();
copyFileSync(command, join(staged, `superstep-${host}${extname(command)}`));

// Kept out of tauri.conf.json, where every build would need these files to exist.
const bundle = {
  active: true,
  externalBin: [join(staged, "superstep")],
  resources: {
    [join(staged, "examples")]: "examples",
    [join(root, "docs")]: "docs",
    [join(root, "LICENSE-*")]: "",
  },
  license: "MIT OR Apache-2.0",
  longDescription: "A studio, a command line and a server for LLM agent graphs that move money.",
  linux: {
    deb: {
      section: "devel",
      depends: ["ca-certificates"],
      recommends: ["gnome-keyring"],
      compression: { type: "gzip", level: isDebug ? 0 : 6 },
    },
  },
};
const tauri = join(root, "node_modules/@tauri-apps/cli/tauri.js");
const flags = ["--bundles", FORMAT, "--config", JSON.stringify({ bundle })];
run(process.execPath, [tauri, "bundle", ...flags], {
  env: { ...process.env, CARGO_TARGET_DIR: staged },
});
console.log(join(staged, "release/bundle", FORMAT));
