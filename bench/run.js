// `npm run bench [-- [--built] WORKLOAD…]`: times Superstep beside its peers and prints the tables.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { cpus } from "node:os";
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { fail, say } from "../scripts/shell.js";
import { buildPrograms } from "./build.js";
import { duration, median, megabytes, table, times } from "./figures.js";
import { COMPARED, SCALED } from "./workloads.js";

const ROUNDS = 3;
/** A run this long is steady enough to take once. */
const LONG_SECONDS = 3;
/** It has no supersteps, streams or store, so it is shown as a floor and is nobody's "best peer". */
const FLOOR = "graph-flow";

async function measure([program, ...args]) {
  const child = spawn(program, args, { stdio: ["pipe", "pipe", "inherit"] });
  const closed = once(child, "close");
  let figures;
  for await (const line of createInterface(child.stdout)) {
    const peak = readFileSync(`/proc/${child.pid}/status`, "utf8").match(/VmHWM:\s+(\d+)/)[1];
    figures = { ...JSON.parse(line), memory: peak * 1024 };
    child.stdin.end();
  }
  if ((await closed)[0] !== 0) fail(`\`${[program, ...args].join(" ")}\` failed.`);
  return figures;
}

/** Each contestant's median figures, by name. They take turns, so drift touches all alike. */
async function race(workload, contestants) {
  say(`${workload.name} ${workload.size}`);
  const rounds = new Map(
    contestants.filter((it) => !it.why && it.command(workload)).map((it) => [it, []]),
  );
  for (let round = 0; round < ROUNDS; round++) {
    for (const [contestant, all] of rounds) {
      if (round === 0 || all[0]?.seconds < LONG_SECONDS)
        all.push(await measure(contestant.command(workload)));
    }
  }
  const middle = (all) =>
    Object.fromEntries(Object.keys(all[0]).map((key) => [key, median(all.map((it) => it[key]))]));
  return Object.fromEntries(
    [...rounds].filter(([, all]) => all[0]).map(([it, all]) => [it.name, middle(all)]),
  );
}

const timeOf = ({ per = 1, less = 0 }, figures) => figures && (figures.seconds - less) / per;

function comparison(workload, results, peers) {
  const line = (title, read, show, target) => {
    const figure = (name) => results[name] && read(results[name]);
    const rivals = workload.against ? [workload.against] : peers.map((it) => it.name);
    const best = Math.min(
      ...rivals
        .filter((name) => name !== FLOOR)
        .map(figure)
        .filter(Boolean),
    );
    const cells = [{ name: "Superstep" }, ...peers].map(({ name, why }) =>
      why ? "not run" : figure(name) && show(figure(name)),
    );
    const ratio = best / figure("Superstep");
    const verdict =
      target &&
      `${target}×${workload.against ? ` ${workload.against}` : ""}${ratio < target ? ", missed" : ""}`;
    return [title, ...cells, Number.isFinite(ratio) && times(ratio), verdict];
  };
  return [
    line(workload.title, (it) => timeOf(workload, it), duration, workload.target),
    workload.bytes &&
      line("its database, with the log", (it) => it.bytes, megabytes, workload.bytes),
    workload.memory && line("their peak memory", (it) => it.memory, megabytes, workload.memory),
  ].filter(Boolean);
}

const options = { built: { type: "boolean" } };
const { values, positionals } = parseArgs({ options, allowPositionals: true });
if (!values.built) buildPrograms();
// These two ask cargo where it builds, and load packages, so they come after the set-up.
const build = await import("./contestants.js");
const { IN_THE_WINDOW, timeWindow } = await import("./window/all.js");

const groups = Object.keys(IN_THE_WINDOW);
const names = new Set([...COMPARED, ...SCALED].map((it) => it.name).concat(groups));
const unknown = positionals.find((name) => !names.has(name));
if (unknown) fail(`There is no workload \`${unknown}\`. Choose from: ${[...names].join(", ")}.`);
const isWanted = (name) => positionals.length === 0 || positionals.includes(name);
const [compared, scaled] = [COMPARED, SCALED].map((all) => all.filter((it) => isWanted(it.name)));
const [typed, peers] = [build.typed, compared.length > 0 ? build.peers() : []];
const interfaces = build.otherInterfaces(compared, values.built);

const [versus, through, growth] = [[], [], []];
for (const workload of compared) {
  const results = await race(workload, [typed, ...interfaces, ...peers]);
  versus.push(...comparison(workload, results, peers));
  const cell = ({ name }) =>
    results[name] &&
    duration(name === "command" ? results[name].seconds : timeOf(workload, results[name]));
  if (workload.file) through.push([workload.title, ...[typed, ...interfaces].map(cell)]);
}
for (const workload of scaled) {
  const sizes = [workload.size, workload.size * 10];
  const both = [];
  for (const size of sizes) both.push((await race({ ...workload, size }, [typed])).Superstep);
  const pair = (key, show) => both[0][key] && both.map((it) => show(it[key])).join(" → ");
  const title = `${workload.title}: ${sizes.map((size) => size.toLocaleString("en")).join(" → ")}`;
  growth.push([
    title,
    pair("seconds", duration),
    pair("memory", megabytes),
    pair("bytes", megabytes),
  ]);
}
const inTheWindow = await timeWindow(build.RELEASE, groups.filter(isWanted));

console.log(`\n${cpus().length} × ${cpus()[0].model}`);
table(["Workload", "Superstep", ...peers.map((it) => it.name), "Lead", "Target"], versus);
table(["Workload", "Typed API", "Graph file", "Exported crate", "Whole command"], through);
table(["Workload", "Time", "Peak memory", "Database"], growth);
table(["In the window", "Superstep", "Baseline", "Ratio", "Target"], inTheWindow);
for (const { name, why } of peers.filter((it) => it.why))
  console.log(`\n${name} was not run: ${why}`);
