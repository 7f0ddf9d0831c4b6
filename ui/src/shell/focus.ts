// What the user is looking at: which graph, what is selected in it, and which tabs are in front.
import { create } from "zustand";
import type { Step } from "../bindings";

export const INSPECTOR_TABS = ["Run", "Settings", "Data"] as const;
export const PANEL_TABS = ["Output", "State", "Trace", "Effects", "Problems"] as const;

/** One graph on the way in from the root. `path` is its node path in a run, "" for the root. */
export type Crumb = {
  label: string;
  file: string | null;
  path: string;
  /** For the graph of an `each` node, the item whose run is shown. */
  item?: number;
};

export type Focus = {
  trail: Crumb[];
  nodes: string[];
  /** Ids of selected wires. */
  wires: string[];
  /** The span whose data is shown, in place of the selected node's latest visit. */
  span: number | null;
  /** The step being looked back at; null follows the run. */
  step: number | null;
  inspector: (typeof INSPECTOR_TABS)[number];
  panel: (typeof PANEL_TABS)[number];
};

export const NOTHING_SELECTED = { nodes: [], wires: [], span: null } satisfies Partial<Focus>;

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

/** Whether some work of a run belongs to the items that were chosen along a trail. */
export function isWithin(trail: Crumb[], { items }: { items: number[] }): boolean {
  return trail.flatMap(({ item }) => item ?? []).every((item, depth) => items[depth] === item);
}

/** Whether a step is of the graph that a trail leads to. */
export const isStepOf = (trail: Crumb[], step: Step) =>
  step.graph === (trail.at(-1)?.path ?? "") && isWithin(trail, step);
