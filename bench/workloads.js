// What is timed. `per` divides a run's time, `target` is how many times the best peer's speed the
// typed API aims for, and `file` is the same graph for the other interfaces.

const inc = { kind: "transform", expr: "input + 1", input: "integer", output: "integer" };
const edge = (from, to) => ({ from, to });
const count = (length) => Array.from({ length }, (_, at) => at);
const counter = (fields) => ({ input: "integer", output: "integer", ...fields });

function row(nodes, fields) {
  const stops = ["start", ...nodes.map((_, at) => `n${at}`), "end"];
  return counter({
    nodes: Object.fromEntries(nodes.map((node, at) => [`n${at}`, node])),
    edges: stops.slice(1).map((to, at) => edge(stops[at], to)),
    ...fields,
  });
}

function repeated(nodes, steps, fields) {
  const graph = row(nodes, { max_steps: steps + 1, ...fields });
  const { from } = graph.edges.pop();
  graph.branches = [{ from, cases: [{ when: `output < ${steps}`, to: "n0" }], else: "end" }];
  return { graph, expected: steps };
}

const chain = (length) => ({ graph: row(count(length).map(() => inc)), expected: length });

function fanOut(width) {
  const lanes = count(width).map((at) => `lane${at}`);
  const sum = { ...inc, expr: "input | items | map('last') | sum", input: undefined };
  const nodes = { first: inc, ...Object.fromEntries(lanes.map((it) => [it, inc])) };
  const edges = lanes.flatMap((lane) => [edge("first", lane), edge(lane, "all")]);
  const graph = counter({
    nodes: { ...nodes, all: { kind: "join" }, sum },
    edges: [edge("start", "first"), ...edges, edge("all", "sum"), edge("sum", "end")],
  });
  return { graph, expected: 2 * width };
}

function react(rounds) {
  const integer = { type: "integer" };
  const Terms = { type: "object", properties: { a: integer, b: integer }, required: ["a", "b"] };
  const add = { name: "add", node: { ...inc, expr: "input.a + input.b", input: "Terms" } };
  const agent = { kind: "agent", tools: [add], max_iterations: rounds + 1, output: "string" };
  const rules = [
    { when: `tool_results.add | default(0) == ${rounds}`, say: "{{ tool_results.add }}" },
    { call: { add: "{'a': tool_results.add | default(0), 'b': 1}" } },
  ];
  return {
    graph: row([agent], { types: { Terms }, input: "string", output: "string" }),
    models: { default: { provider: "scripted", delay_ms: 0, rules } },
    input: "Count.",
    expected: `${rounds}`,
  };
}

const pause = (bytes) => ({
  graph: { ...chain(5).graph, state: { initial: { text: "x".repeat(bytes) } } },
  expected: 5,
});

const sleeper = () => ({
  graph: row([inc, inc, { kind: "delay", ms: 100 }, inc, inc]),
  expected: 4,
});

const each = (size) => ({ size, per: size });

/** Compared with the peers. `commands` marks those that mean something as a whole command. */
export const COMPARED = [
  {
    name: "chain",
    ...each(10),
    title: "chain of 10, a node",
    target: 15,
    file: chain,
    commands: true,
  },
  { name: "chain", ...each(100), title: "chain of 100, a node", target: 15, file: chain },
  {
    name: "chain",
    ...each(1000),
    title: "chain of 1,000, a node",
    target: 15,
    file: chain,
    commands: true,
  },
  {
    name: "callback",
    ...each(100),
    title: "chain of 100 with a callback, a node",
    target: 15,
    file: chain,
  },
  {
    name: "loop",
    ...each(1000),
    title: "loop, a superstep",
    target: 10,
    file: (steps) => repeated([inc, inc], steps),
    commands: true,
  },
  { name: "fan-out", size: 64, title: "fan-out to 64", target: 5, file: fanOut, commands: true },
  { name: "compute", size: 8, title: "fan-out to 8 that compute for 20 ms" },
  { name: "stream", size: 10_000, per: 100_000, title: "stream, a chunk a hop", target: 4 },
  {
    name: "react",
    size: 10,
    title: "agent, 10 tool rounds",
    target: 4,
    file: react,
    commands: true,
  },
  {
    name: "pause",
    size: 10_000,
    title: "pause and resume, 10 KB of state",
    target: 4,
    against: "Eino",
    file: pause,
  },
  { name: "durable", size: 2000, title: "2,000 durable steps, each synced", target: 4, bytes: 5 },
  {
    name: "concurrent",
    size: 10_000,
    less: 0.1,
    title: "10,000 runs at once, less their 100 ms sleep",
    target: 3,
    memory: 3,
    file: sleeper,
  },
];

/** Timed on the typed API alone, at a usual size and at ten times that. */
export const SCALED = [
  { name: "chain", size: 1000, title: "chain, nodes" },
  { name: "loop", size: 10_000, title: "loop, supersteps" },
  { name: "fan-out", size: 1000, title: "fan-out, lanes" },
  { name: "nested", size: 10, title: "subgraphs, levels deep" },
  { name: "large", size: 1000, title: "a value through 11 nodes, KB" },
  { name: "recorded-large", size: 1000, title: "the same, recorded" },
  { name: "react", size: 50, title: "agent, tool rounds" },
  { name: "recorded-react", size: 50, title: "the same, recorded" },
  { name: "durable-default", size: 2000, title: "durable steps, default syncing" },
  { name: "concurrent", size: 10_000, title: "runs at once" },
];
