// Runs started in the window, which records them.
import assert from "node:assert/strict";
import { median } from "../figures.js";
import { COMPARED } from "../workloads.js";
import { medianOf } from "./rig.js";
import { plain, within } from "./rows.js";

/** A graph of one node. */
const lone = (node, fields) => ({
  nodes: { only: node },
  edges: [
    { from: "start", to: "only" },
    { from: "only", to: "end" },
  ],
  ...fields,
});

const TEXT = { input: "string", output: "string" };
const saying = (say) => ({ default: { provider: "scripted", delay_ms: 0, rules: [{ say }] } });

/** The median run and its longest frame, from Run until a result that starts as given is painted. */
async function timeRuns(rig, name, start) {
  await rig.page(({ openGraph }, it) => openGraph(it), name);
  const runs = [];
  for (let round = 0; round < 5; round++) {
    const { result, ...figures } = await rig.page(async ({ one, text, rest, time, press }) => {
      const result = () => text("[aria-label=Output] .json-tree");
      if (result()) {
        await time(
          () => press("Close the run"),
          () => !result(),
        );
      }
      await rest();
      const figures = await time(
        () => one('.toolbar [aria-label="Run"]').click(),
        () => one("[data-run-status=completed]") && result(),
      );
      return { ...figures, result: result() };
    });
    assert.match(result, start);
    runs.push(figures);
  }
  const middle = (key) => median(runs.map((run) => run[key]));
  return { seconds: middle("seconds"), stall: middle("stall") };
}

export async function burst(rig) {
  const words = Array.from({ length: 20_000 }, (_, at) => `w${at}`).join(" ");
  const graph = lone({ kind: "model", output: "string" }, TEXT);
  rig.add("burst", { graph, models: saying(words), input: "Talk." });
  await rig.launchStudio();
  const { stall } = await timeRuns(rig, "burst", /^"w0 w1 w2 /);
  const heard = await rig.page(async ({ one, text, until }) => {
    for (const more = "[data-streamed] .more"; one(more); await until(() => true))
      one(more).click();
    return text("[data-streamed] .spoken");
  });
  assert.equal(heard, words);
  return [within("20,000 chunks in a burst, none lost: the longest frame", stall, 0.1)];
}

const WORKLOADS = [
  ["chain", 1000, "chain of 1,000"],
  ["loop", 1000, "loop of 1,000"],
  ["fan-out", 64, "fan-out to 64"],
  ["react", 10, "agent, 10 tool rounds"],
];

export async function workloads(rig) {
  const cases = WORKLOADS.map(([name, size, title]) => {
    const workload = COMPARED.find((it) => it.name === name).file(size);
    rig.add(name, workload);
    return [title, name, new RegExp(`^${JSON.stringify(workload.expected)}$`)];
  });

  const script = (code) => ({ graph: lone({ kind: "script", code }) });
  rig.add("text", script('return "a word of ".repeat(100000)'));
  cases.push(["a 1 MB text", "text", /^"a word of a word/]);
  const record = '({ id, note: "Twenty-five letters long.", tags: [1, 2] })';
  rig.add("list", script(`return Array.from({ length: 17000 }, (_, id) => ${record})`));
  cases.push(["a 1 MB list of records", "list", /^0id: 0note: .*16900 more…$/]);

  rig.add("level0", { graph: lone({ kind: "transform", expr: "input + 1" }) });
  for (let depth = 1; depth <= 30; depth++) {
    const inner = { kind: "subgraph", graph: `level${depth - 1}.graph.json` };
    rig.add(`level${depth}`, { graph: lone(inner) });
  }
  cases.push(["subgraphs 30 deep", "level30", /^1$/]);

  await rig.launchStudio();
  const rows = [];
  for (const [title, ...run] of cases) {
    rows.push(plain(`Run → outcome: ${title}`, (await timeRuns(rig, ...run)).seconds));
  }
  return rows;
}

export async function chat(rig) {
  const graph = lone({ kind: "agent", output: "string" }, TEXT);
  const models = saying("You said **{{ prompt }}** and I have noted it down for later.");
  rig.add("talk", { graph, models, input: "Hello." });
  const messages = Array.from({ length: 500 }, (_, at) => `Message ${at + 1}\n`);
  rig.record(["chat", "talk.graph.json"], messages.join(""));
  await rig.launchStudio();
  const opening = await rig.page(async ({ one, text, rest, time, openGraph }) => {
    await rest();
    const isShown = () => {
      one("[name=Chat]")?.click();
      return text('[aria-label="Turn 500"] .markdown strong') === "Message 500";
    };
    return (await time(() => openGraph("talk"), isShown)).seconds;
  });
  const reply = await medianOf(5, (round) =>
    rig.page(async ({ one, text, enter, press, rest, time }, number) => {
      enter(one("[aria-label=Message]"), `Message ${number}`);
      await rest();
      const answer = `[aria-label="Turn ${number}"][data-status=completed] .markdown strong`;
      const isAnswered = () => text(answer) === `Message ${number}`;
      return (await time(() => press("Send"), isAnswered)).seconds;
    }, 501 + round),
  );
  return [
    plain("open an agent's chat of 500 turns", opening),
    plain("Send → its next answer", reply),
  ];
}
