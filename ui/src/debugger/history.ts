// Stepping through what has already happened. Steps are in the order in which they settled, so an
// inner graph's come just before the outer step that holds them.
import type { Step } from "../bindings";

type Place = Pick<Step, "graph" | "items">;

export type Move = "back" | "over" | "in" | "out";

const samePlace = (a: Place, b: Place) =>
  a.graph === b.graph && a.items.every((item, depth) => b.items[depth] === item);

function encloses(outer: Place, inner: Place): boolean {
  const holds = outer.graph === "" ? inner.graph !== "" : inner.graph.startsWith(`${outer.graph}/`);
  return holds && outer.items.every((item, depth) => inner.items[depth] === item);
}

/** The steps at which a move from step `from` of the graph `here` could end, nearest first. */
export function* landings(steps: Step[], here: Place, from: number, move: Move): Generator<Step> {
  const by = move === "back" ? -1 : 1;
  // Past a graph's first or last step, an earlier or later visit to it is not the next thing.
  let left = move === "out" || (move === "back" && steps[from]?.number === 0);
  for (let id = from + by; id >= 0 && id < steps.length; id += by) {
    const step = steps[id];
    if (!step) continue;
    const stays = samePlace(here, step) && !left;
    const isNewVisit = stays && move === "over" && step.number === 0;
    left ||= isNewVisit;
    if (move === "in" || (stays && !isNewVisit) || encloses(step, here)) yield step;
  }
}
