// What the user is looking at: which graph, what is selected in it, and which tabs are in front.
import { create } from "zustand";
import type { Place, Step } from "../bindings";

export const INSPECTOR_TABS = ["Run", "Settings", "Data", "Chat"] as const;
export const PANEL_TABS = [
  "Output",
  "Step",
  "State",
  "Trace",
  "Effects",
  "Breakpoints",
  "Tests",
  "Problems",
  "Code",
] as const;

/** One graph on the way in from the root. `path` is its node path in a run, "" for the root. */
export type Crumb = {
  label: string;
  file: string | null;
  path: string;
  /** For the graph of an `each` node, the item whose run is shown. */
  item?: number;
  /** For the inside of an agent, its path in `file`. */
  agent?: string;
};

export type Focus = {
  trail: Crumb[];
  nodes: string[];
  /** Ids of selected wires. */
  wires: string[];
  /** Ids of selected notes. */
  notes: string[];
  /** The span whose data is shown, in place of the selected node's latest visit. */
  span: number | null;
  /** A node to keep in view without selecting it, such as the one that a run paused at. */
  spotlight: string | null;
  /** The step being looked back at; null follows the run. */
  step: number | null;
  inspector: (typeof INSPECTOR_TABS)[number];
  panel: (typeof PANEL_TABS)[number];
};

export const NOTHING_SELECTED = {
  nodes: [],
  wires: [],
  notes: [],
  span: null,
  spotlight: null,
} satisfies Partial<Focus>;

export const useFocus = create<Focus>(() => ({
  ...NOTHING_SELECTED,
  trail: [],
  step: null,
  inspector: "Run",
  panel: "Output",
}));

export const focus = useFocus.setState;
export const rootFile = ({ trail }: Focus) => trail[0]?.file ?? null;
export const currentFile = ({ trail }: Focus) => trail.at(-1)?.file ?? null;
export const currentPath = ({ trail }: Focus) => trail.at(-1)?.path ?? "";

export const joinPath = (graph: string, name: string) => (graph ? `${graph}/${name}` : name);

/** The graph of a run that a trail leads to. */
export const placeOf = (trail: Crumb[]): Place => ({
  graph: trail.at(-1)?.path ?? "",
  items: trail.flatMap(({ item }) => item ?? []),
});

/** Whether some work of a run belongs to the items that were chosen along a trail. */
export function isWithin(trail: Crumb[], { items }: { items: number[] }): boolean {
  let depth = 0;
  return trail.every(({ item }) => item === undefined || items[depth++] === item);
}

/** Whether a step is of the graph that a trail leads to. */
export const isStepOf = (trail: Crumb[], step: Step) =>
  step.graph === (trail.at(-1)?.path ?? "") && isWithin(trail, step);
