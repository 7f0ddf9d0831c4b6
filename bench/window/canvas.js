// Launching, drawing and editing.
import { median } from "../figures.js";
import { COMPARED } from "../workloads.js";
import { medianOf } from "./rig.js";
import { faster, near, within } from "./rows.js";

const PAN = [".react-flow__pane", ".react-flow__viewport"];
const CARD = '.react-flow__node[data-id="n1"]';

/** A chain that snakes down and up in columns, so that about 30 nodes are in view as it opens. */
function snake(size) {
  const { graph } = COMPARED.find(({ name }) => name === "chain").file(size);
  const rows = Math.max(16, Math.round(Math.sqrt(2 * size)));
  function place(name, at) {
    const [column, row] = [Math.floor(at / rows), at % rows];
    return [name, [column * 256, (column % 2 ? rows - 1 - row : row) * 128]];
  }
  const layout = Object.fromEntries(["start", ...Object.keys(graph.nodes), "end"].map(place));
  return { graph: { ...graph, layout } };
}

const open = (rig, name) =>
  rig.page(({ rest, openGraph }, it) => rest().then(() => openGraph(it)), name);
const drag = (rig, [handle, mover], frames = 60) =>
  rig.page(({ drag }, ...args) => drag(...args), handle, mover, frames);

export async function launch(rig) {
  const [ours, empty] = [[], []];
  const since = (painted) => (painted - rig.launched.at) / 1000;
  for (let round = 0; round < 5; round++) {
    ours.push(since(await rig.launchStudio()));
    empty.push(since(await rig.launchBaseline()));
  }
  return [near("launch to the drawn refund graph", median(ours), median(empty), 1.5)];
}

async function ourCanvas(rig) {
  const gestures = async () => [await drag(rig, PAN), await drag(rig, [CARD, CARD])];
  rig.add("small", snake(100));
  // Three files that differ, so that nothing worked out for one serves the next.
  for (const more of [0, 1, 2]) rig.add(`big${more}`, snake(2000 + more));
  await rig.launchStudio();
  await open(rig, "small");
  const small = await gestures();
  const opening = await medianOf(3, async (round) => (await open(rig, `big${round}`)).seconds);
  const big = await gestures();
  const size = await rig.page(async ({ one, key, until }) => {
    key("Escape");
    key("f");
    await until(() => one(".overview") && one(".minimap[hidden]"));
    return one(".react-flow").getBoundingClientRect().toJSON();
  });
  return { opening, small, big, far: await drag(rig, PAN), size };
}

async function plainCanvas(rig, { width, height }) {
  await rig.launchBaseline();
  const opening = await medianOf(3, (round) =>
    rig.page(
      async ({ one, all, rest, time }, graph, size) => {
        Object.assign(one("#root").style, size);
        await time(
          () => window.show({ name: "", nodes: {}, edges: [], layout: {} }),
          () => !one(".plain"),
        );
        await rest();
        const isDrawn = () => all(".react-flow__edge").length === graph.edges.length;
        return (await time(() => window.show(graph), isDrawn)).seconds;
      },
      { name: "big", ...snake(2000 + round).graph },
      { width: `${width}px`, height: `${height}px` },
    ),
  );
  await rig.page(({ time }) =>
    time(
      () => window.flow.fitView(),
      () => window.flow.getZoom() < 0.1,
    ),
  );
  return { opening, far: await drag(rig, PAN, 12) };
}

export async function canvas(rig) {
  const { opening, small, big, far, size } = await ourCanvas(rig);
  const plain = await plainCanvas(rig, size);
  return [
    faster("open a 2,000-node graph", opening, plain.opening, 4),
    near("pan at 2,000 nodes, a frame, against ours at 100", big[0], small[0], 1.25),
    near("drag at 2,000 nodes, a frame, against ours at 100", big[1], small[1], 1.25),
    faster("pan with all 2,000 in view, a frame", far, plain.far, 8),
  ];
}

export async function edit(rig) {
  rig.add("edited", snake(500));
  await rig.launchStudio();
  await open(rig, "edited");
  const seconds = await medianOf(7, () =>
    rig.page(async ({ one, key, rest, time }) => {
      const hasProblems = () => one("[name=Problems] .badge");
      const wire = '.wire[data-id="n1>n2"]';
      await time(
        () => one(wire).dispatchEvent(new MouseEvent("click", { bubbles: true })),
        () => one(`${wire}[data-selected=true]`),
      );
      await rest();
      const { seconds } = await time(() => key("Delete"), hasProblems);
      await time(
        () => key("z", { ctrlKey: true }),
        () => !hasProblems(),
      );
      return seconds;
    }),
  );
  return [within("edit → problems updated, 500 nodes", seconds, 0.05)];
}
