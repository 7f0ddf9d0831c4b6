// Times the canvas on chains of nodes: node tests/window/timings.js
import { Key } from "webdriverio";
import { Machine } from "./machine.js";

const SIZES = [100, 500, 2000];

/** Runs in the page: from an action until something is painted. */
function timeUntil(action, name, done) {
  const graphs = [...document.querySelectorAll("[aria-label=Graphs] .list-row")];
  const has = (selector) => document.querySelector(selector) !== null;
  const press = (key) => window.dispatchEvent(new KeyboardEvent("keydown", { key }));
  const [act, isDone] = {
    open: [
      () => graphs.find(({ textContent }) => textContent === name).click(),
      () => has(`[aria-label="The graph ${name}"] .card`),
    ],
    edit: [() => press("Delete"), () => has("[name=Problems] .badge")],
  }[action];
  const start = performance.now();
  const watch = () =>
    isDone() ? setTimeout(() => done(performance.now() - start)) : requestAnimationFrame(watch);
  act();
  watch();
}

/** Runs in the page: the median frame while something is dragged. */
async function timeDrag(selector, done) {
  const target = document.querySelector(selector);
  const { x, y } = target.getBoundingClientRect();
  const mouse = (type, step) => {
    const at = { clientX: x + 20 - step * 4, clientY: y + 20 - step * 3 };
    target.dispatchEvent(new MouseEvent(type, { ...at, bubbles: true, view: window, buttons: 1 }));
  };
  const frames = [];
  mouse("mousedown", 0);
  for (let step = 1; step <= 60; step++) {
    const start = performance.now();
    mouse("mousemove", step);
    await new Promise(requestAnimationFrame);
    frames.push(performance.now() - start);
  }
  mouse("mousemove", 0);
  mouse("mouseup", 0);
  done(frames.sort((a, b) => a - b)[30]);
}

const machine = new Machine();
try {
  for (const size of SIZES) {
    const names = Array.from({ length: size }, (_, n) => `n${n}`);
    const node = (name) => [name, { kind: "transform", expr: "input + 1" }];
    machine.writeGraph(`chain${size}`, Object.fromEntries(names.map(node)));
    machine.rewrite(`chain${size}.graph.json`, (graph) => {
      const place = (n) => [
        Math.floor(n / 40) * 256,
        (Math.floor(n / 40) % 2 ? 39 - (n % 40) : n % 40) * 128,
      ];
      graph.layout = Object.fromEntries(
        ["start", ...names, "end"].map((name, n) => [name, place(n)]),
      );
    });
  }
  const studio = await machine.openStudio();
  const time = async (...call) => Math.round(await studio.browser.executeAsync(...call));
  const rows = {};
  for (const size of SIZES) {
    const open = await time(timeUntil, "open", `chain${size}`);
    const pan = await time(timeDrag, ".react-flow__pane");
    await studio.select("n1");
    const drag = await time(timeDrag, studio.node("n1"));
    await studio.clickWire("n1", "n2");
    const edit = await time(timeUntil, "edit", "");
    await studio.keys(Key.Escape);
    await studio.keys("f");
    rows[size] = {
      open,
      pan,
      drag,
      edit,
      "pan, all in view": await time(timeDrag, ".react-flow__pane"),
    };
  }
  console.table(rows);
} finally {
  await machine.dispose();
}
