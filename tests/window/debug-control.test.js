import { Key } from "webdriverio";
import { eventually, test } from "./fixture.js";

const place = (studio) => studio.text("[aria-label=Breadcrumbs] [aria-current=true]");

function open(machine, name, graph) {
  machine.write(`${name}.graph.json`, JSON.stringify({ version: 1, name, ...graph }));
  return machine.openStudio([`${machine.workspace}/${name}.graph.json`]);
}

const chain = (...stops) => stops.slice(1).map((to, index) => ({ from: stops[index], to }));

test("the canvas follows steps in, out and back, and a fork can start inside", async ({
  machine,
}) => {
  machine.writeGraph("inner", {
    add: { kind: "transform", expr: "input + 1" },
    double: { kind: "transform", expr: "input * 2" },
  });
  const nodes = {
    seed: { kind: "transform", expr: "1" },
    sub: { kind: "subgraph", graph: "inner.graph.json" },
    last: { kind: "passthrough" },
  };
  const studio = await open(machine, "outer", {
    nodes,
    edges: chain("start", "seed", "sub", "last", "end"),
  });
  await studio.select("sub");
  await studio.keys(Key.Ctrl, Key.F10);
  await eventually(() => studio.nodeStatus("sub")).toBe("queued");
  await studio.keys(Key.F11);
  await eventually(() => studio.nodeStatus("add")).toBe("queued");
  await studio.keys(Key.F10);
  await eventually(() => studio.nodeStatus("double")).toBe("queued");
  await eventually(() => studio.text(".wire-value")).toBe("2");
  await studio.keys(Key.Shift, Key.F11);
  await eventually(() => studio.nodeStatus("last")).toBe("queued");
  await eventually(() => place(studio)).toBe("outer");

  // In the past the same keys walk the record.
  await studio.keys(Key.Shift, Key.F10);
  await eventually(() => studio.nodeStatus("sub")).toBe("queued");
  await studio.keys(Key.F11);
  await eventually(() => studio.nodeStatus("add")).toBe("queued");
  await studio.keys(Key.F10);
  await eventually(() => studio.nodeStatus("double")).toBe("queued");

  await studio.press("Fork");
  await studio.choose("Value to edit", "Input of double, from add");
  await studio.fill("Input of double, from add", "21");
  await studio.press("Fork and run");
  await eventually(() => studio.panel("Output")).toBe("Result 42");
});

test("a join says what it lacks, and a value that waits on an edge is edited", async ({
  machine,
}) => {
  const number = (expr) => ({ kind: "transform", expr, output: "integer" });
  const studio = await open(machine, "meet", {
    nodes: {
      quick: number("1"),
      slow: number("2"),
      slower: { ...number("input * 10"), input: "integer" },
      both: { kind: "join" },
    },
    edges: [...chain("start", "quick", "both", "end"), ...chain("start", "slow", "slower", "both")],
  });
  await studio.select("slower");
  await studio.keys(Key.F9);
  await studio.press("Run");
  await eventually(() => studio.text(`${studio.node("both")} .node-note`)).toContain("slower");

  await studio.press("Edit the input of slower from slow");
  await studio.press("Raw JSON");
  await studio.fill("Input of slower, from slow", '"five"');
  await studio.press("Apply");
  await eventually(() => studio.text("[role=dialog] [role=alert]")).toContain("integer");
  await studio.fill("Input of slower, from slow", "5");
  await studio.press("Apply");
  await eventually(() => studio.texts(".wire-value")).toContain("5");
  await studio.keys(Key.F5);
  await eventually(() => studio.panel("Output")).toContain("slower: 50");
});

test("a change of state pauses a loop, and watches follow the scrubber", async ({ machine }) => {
  const studio = await open(machine, "count", {
    state: { initial: { n: 0 } },
    nodes: { bump: { kind: "passthrough", set: { n: "state.n + 1" } } },
    edges: chain("start", "bump"),
    branches: [{ from: "bump", cases: [{ when: "state.n < 9", to: "bump" }], else: "end" }],
  });
  await studio.press("Breakpoints");
  await studio.press("Pause on a state change");
  await studio.fill("Field", "n");
  await studio.fill("Condition", "new ==");
  await studio.press("Set the breakpoint");
  await eventually(() => studio.text("[role=dialog] [role=alert]")).not.toBe("");
  await studio.fill("Condition", "new == 4");
  await studio.press("Set the breakpoint");
  await eventually(() => studio.panel("Breakpoints")).toContain("if new == 4");
  await studio.press("Run");
  await eventually(() => studio.runStatus()).toBe("paused");

  await studio.press("State");
  await eventually(() => studio.text("[data-changed]")).toMatch(/n: 4 ?was 3/);
  await studio.fill("Watch an expression", "state.");
  await eventually(() => studio.text(".offers")).toBe("n");
  await studio.keys(Key.Tab);
  await studio.type(" * 100");
  await studio.keys(Key.Enter);
  await eventually(() => studio.text(".watch")).toContain("400");
  await studio.click('[aria-label="Scrub through the steps"]');
  await studio.keys(Key.Home);
  await studio.keys(Key.ArrowRight);
  await eventually(() => studio.text(".watch")).toBe("state.n * 100 100");
});

test("a failed run continues from its failure with the mended graph", async ({ machine }) => {
  const studio = await open(machine, "faulty", {
    nodes: {
      first: { kind: "transform", expr: "20" },
      second: { kind: "transform", expr: "input // 0" },
    },
    edges: chain("start", "first", "second", "end"),
  });
  await studio.press("Run");
  await eventually(() => studio.nodeStatus("second")).toBe("failed");
  machine.rewrite("faulty.graph.json", ({ nodes }) => {
    nodes.first.expr = "0";
    nodes.second.expr = "input + 1";
  });
  await studio.press("As it is now");
  await studio.press("Continue from the failure");
  await eventually(() => studio.panel("Output")).toBe("Result 21");
});

test("pausing on an error stops at a failure that an error edge would hide", async ({
  machine,
}) => {
  const studio = await open(machine, "caught", {
    nodes: {
      risky: { kind: "transform", expr: "1 // 0" },
      rescue: { kind: "transform", expr: "'saved'" },
    },
    edges: [
      ...chain("start", "risky", "end"),
      { from: "risky", to: "rescue", on: "error" },
      ...chain("rescue", "end"),
    ],
  });
  await studio.press("Breakpoints");
  await studio.click('[aria-label="Pause on an error"]');
  await studio.press("Run");
  await eventually(() => studio.panel("Run")).toMatch(/Paused before rescue.*risky failed/);
});
