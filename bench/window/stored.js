// Runs that another process has recorded: a long one, and very many.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { megabytes } from "../figures.js";
import { COMPARED } from "../workloads.js";
import { medianOf } from "./rig.js";
import { plain, within } from "./rows.js";

const STEPS = 10_000;
const RUNS = 10_000;

/** A counter that loops, with nine more nodes beside it in each step. */
function counter() {
  const lanes = Array.from({ length: 9 }, (_, at) => `lane${at}`);
  const count = { kind: "transform", expr: "state.n + 1", output: "integer", set: { n: "output" } };
  return {
    max_steps: 2 * STEPS,
    state: { initial: { n: 0 } },
    nodes: { count, ...Object.fromEntries(lanes.map((it) => [it, { kind: "passthrough" }])) },
    edges: [{ from: "start", to: "count" }, ...lanes.map((to) => ({ from: "count", to }))],
    branches: [{ from: "count", cases: [{ when: `output < ${STEPS}`, to: "count" }], else: "end" }],
  };
}

const growth = (title, bytes) => [title, megabytes(bytes), "", "", ""];

export async function long(rig) {
  rig.add("long", { graph: counter() });
  assert.equal(rig.record(["run", "long.graph.json", "--input", "0"]).output, STEPS);
  await rig.launchStudio();
  await rig.page(({ press }) => press("Trace"));
  await rig.painted("[data-run]");
  const before = rig.memory();
  const [first, rest] = await rig.page(async ({ one, all, rest, time, until }, steps) => {
    await rest();
    const first = await time(
      () => one("[data-run]").click(),
      () => all("[aria-label=Spans] li").length > 10,
    );
    const hasAllSpans = () => one("[aria-label=Spans]").offsetHeight >= 24 * 10 * (steps - 1);
    return [first, await until(() => one(".timeline input").max > steps && hasAllSpans())];
  }, STEPS);
  const grown = rig.memory() - before;

  await rig.page(({ press }) => press("State"));
  /** Goes to a step by the slider or by the key, and waits for the state that it left. */
  const goTo = (step, byKey) =>
    rig.page(
      async ({ one, text, key, enter, rest, time }, step, byKey) => {
        await rest();
        const move = () => (byKey ? key("F10") : enter(one(".timeline input"), step));
        const isThere = () => text("[aria-label=State] .json-number") === `${step}`;
        return (await time(move, isThere)).seconds;
      },
      step,
      byKey,
    );
  const jumps = [9731, 12, 5000, 2377, 8190, 644, 7003];
  const jump = await medianOf(jumps.length, (round) => goTo(jumps[round], false));
  const step = await medianOf(7, (round) => goTo(jumps.at(-1) + round + 1, true));
  return [
    within("step in a 10,000-step run", step, 0.05),
    within("jump to any step of it", jump, 0.05),
    within("open its 100,000-span trace: the first screen", first.seconds, 0.3),
    plain("all of that trace", first.seconds + rest.seconds),
    growth("memory that it takes", grown),
  ];
}

export async function list(rig) {
  rig.add("short", COMPARED.find(({ name }) => name === "chain").file(1));
  rig.env.SUPERSTEP_TOKEN = randomUUID();
  const headers = { authorization: `Bearer ${rig.env.SUPERSTEP_TOKEN}` };
  const url = `${await rig.serve()}/graphs/short/runs?wait=60`;
  let started = 0;
  async function caller() {
    while (started < RUNS) {
      const input = started++;
      const reply = await fetch(url, { method: "POST", headers, body: JSON.stringify({ input }) });
      assert.equal((await reply.json()).output, input + 1);
    }
  }
  await Promise.all(Array.from({ length: 32 }, caller));
  await rig.launchStudio();
  const before = rig.memory();
  const seconds = await medianOf(5, () =>
    rig.page(async ({ one, all, text, press, rest, time }, total) => {
      await rest();
      const isCounted = () => text("[role=dialog] .subbar .figure")?.replace(/\D/g, "") === total;
      const { seconds } = await time(
        () => press("All runs"),
        () => isCounted() && all(".runs-row").length > 10,
      );
      await time(
        () => press("Close"),
        () => !one("[role=dialog]"),
      );
      return seconds;
    }, `${RUNS}`),
  );
  return [
    within("list 10,000 runs: the first screen", seconds, 0.3),
    growth("memory that it takes", rig.memory() - before),
  ];
}
