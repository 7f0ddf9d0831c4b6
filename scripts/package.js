// `npm run package [-- --debug]`: one installer with the window, the command line and the examples.
// It prints the installer's folder last.
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { dirname, extname, join } from "node:path";
import { copyExamples } from "./examples.js";
import { binaryPath } from "./rust.js";
import { cargo, setUp } from "./set-up.js";
import { output, root, run, say } from "./shell.js";

const FORMAT = { linux: "deb", darwin: "dmg", win32: "nsis" }[process.platform];
const isDebug = process.argv.includes("--debug");

setUp({ testing: false });
say("Building the programs");
cargo("build", "--bins", ...(isDebug ? [] : ["--release"]));

say("Packing them");
const command = binaryPath("superstep", isDebug ? "debug" : "release");
const staged = join(dirname(command), "staged");
rmSync(staged, { recursive: true, force: true });
mkdirSync(staged);
copyExamples(join(staged, "examples"));
// Tauri finds a second program by a name that ends in the target's, and installs it without that.
const target = output("rustc", ["--print", "host-tuple"]).trim();
copyFileSync(command, join(staged, `superstep-${target}${extname(command)}`));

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
  linux: {
    deb: {
      section: "devel",
      depends: ["ca-certificates"],
      recommends: ["gnome-keyring"],
      ...(isDebug && { compression: { type: "gzip", level: 0 } }),
    },
  },
};
const tauri = join(root, "node_modules/@tauri-apps/cli/tauri.js");
const flags = ["--bundles", FORMAT, "--no-binary-patching", ...(isDebug ? ["--debug"] : [])];
run(process.execPath, [tauri, "bundle", ...flags, "--config", JSON.stringify({ bundle })]);
console.log(join(dirname(command), "bundle", FORMAT));
