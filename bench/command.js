// A contestant that times whole `superstep run` commands: start-up, checking and recording included.
import { execFileSync } from "node:child_process";
import { median } from "./figures.js";

const [file, input, expected, superstep] = process.argv.slice(4);
const times = [];
for (const began = performance.now(); performance.now() - began < 700; ) {
  const started = performance.now();
  const lines = execFileSync(superstep, ["run", file, "--input", input, "--json"], {
    maxBuffer: 1e9,
  });
  times.push((performance.now() - started) / 1000);
  const { output } = JSON.parse(String(lines).trim().split("\n").at(-1));
  if (JSON.stringify(output) !== expected) throw new Error("wrong result");
}
console.log(JSON.stringify({ seconds: median(times) }));
process.stdin.resume();
