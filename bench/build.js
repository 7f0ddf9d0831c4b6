import { cargo, setUp } from "../scripts/set-up.js";
import { run, say } from "../scripts/shell.js";

/** Builds every program of ours that is timed, and the window's baseline. */
export function buildPrograms() {
  setUp({ testing: true });
  run("npx", ["vite", "build", "bench/window/baseline/page", "--logLevel", "error"]);
  say("Building Superstep");
  cargo("build", "--release", "--bins", "--features", "superstep-baseline/window");
}
