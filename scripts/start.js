// `npm start [-- FOLDER]`: builds and opens the studio, or runs an example where there is no display.
import { mkdtempSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { copyExamples } from "./examples.js";
import { binaryPath } from "./rust.js";
import { cargo, setUp } from "./set-up.js";
import { run, say } from "./shell.js";

const INTERRUPTED = 3;

function openWindow() {
  say("Building the studio (the first build takes several minutes)");
  cargo("build", "--bin", "superstep-app", "--bin", "superstep");
  say(`Opening Superstep. The command line is ${binaryPath("superstep")}`);
  run(binaryPath("superstep-app"), process.argv.slice(2), { cwd: process.env.INIT_CWD });
}

function runInTerminal() {
  say("There is no display, so the refund flow will run in this terminal instead of a window.");
  cargo("build", "--bin", "superstep");
  const examples = mkdtempSync(join(tmpdir(), "superstep-examples-"));
  copyExamples(examples);
  const graph = join(examples, "refund-risk.graph.json");
  const input = JSON.stringify(Object.values(JSON.parse(readFileSync(graph, "utf8")).samples)[0]);
  const superstep = binaryPath("superstep");
  say(`${superstep} run ${graph} --input '${input}'`);
  run(superstep, ["run", graph, "--input", input], { cwd: examples, accept: [0, INTERRUPTED] });
}

setUp({ testing: false });
const { DISPLAY, WAYLAND_DISPLAY } = process.env;
if (process.platform !== "linux" || DISPLAY || WAYLAND_DISPLAY) openWindow();
else runInTerminal();
