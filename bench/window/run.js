// `node bench/window/run.js [--programs FOLDER] [ROW…]`: times the real window and prints a table.
// With `--programs` nothing is built, and that folder's programs are timed.
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { binaryPath } from "../../scripts/rust.js";
import { cargo, setUp } from "../../scripts/set-up.js";
import { fail, run, say } from "../../scripts/shell.js";
import { table } from "../figures.js";
import { canvas, edit, launch } from "./canvas.js";
import { Rig } from "./rig.js";
import { burst, chat, workloads } from "./running.js";
import { list, long } from "./stored.js";

const ROWS = { canvas, launch, burst, edit, long, list, workloads, chat };

function build() {
  setUp({ testing: true });
  run("npx", ["vite", "build", "bench/window/baseline/page", "--logLevel", "error"]);
  say("Building the studio and the baseline");
  cargo("build", "--release", "--bins", "--features", "superstep-baseline/window");
  return dirname(binaryPath("superstep", "release"));
}

const options = { programs: { type: "string" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const unknown = positionals.find((name) => !Object.hasOwn(ROWS, name));
if (unknown) fail(`There is no row \`${unknown}\`. Choose from: ${Object.keys(ROWS).join(", ")}.`);

const [programs, rows] = [values.programs ?? build(), []];
for (const name of positionals.length > 0 ? positionals : Object.keys(ROWS)) {
  say(`window: ${name}`);
  const rig = new Rig(programs);
  try {
    rows.push(...(await ROWS[name](rig)));
  } catch (error) {
    // The other rows are still worth having.
    console.error(error);
    rows.push([name, "failed", "", "", ""]);
    process.exitCode = 1;
  } finally {
    await rig.dispose();
  }
}
table(["In the window", "Superstep", "Baseline", "Ratio", "Target"], rows);
