import { cpSync } from "node:fs";
import { basename, join } from "node:path";
import { root } from "./shell.js";

/** Copies the example workspace, without what running it in this checkout has made. */
export function copyExamples(folder) {
  const filter = (path) => ![".superstep", "reports"].includes(basename(path));
  cpSync(join(root, "graphs"), folder, { recursive: true, filter });
}
