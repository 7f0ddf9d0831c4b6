// Breakpoints and watches, remembered for each root graph of each workspace.
import { create } from "zustand";
import { persist } from "zustand/middleware";
import { type Breakpoint, commands, type Version } from "../bindings";
import { pinnedOutline, useRun } from "../run/store";
import { currentPath, joinPath, rootFile, useFocus } from "../shell/focus";
import { locate, type OutlineSource } from "../shell/locate";
import { useWorkspace } from "../workspace/store";

export type Mark = { at: Breakpoint; enabled: boolean };
export type Side = "before" | "after";

type Kept = { marks: Mark[]; watches: string[] };

const NOTHING: Kept = { marks: [], watches: [] };

const useAll = create(persist((): Record<string, Kept> => ({}), { name: "debugger" }));

const keyOf = (file: string | null) => `${useWorkspace.getState().workspace?.folder}/${file}`;
const currentKey = () => keyOf(rootFile(useFocus.getState()));
const kept = () => useAll.getState()[currentKey()] ?? NOTHING;
const keep = (part: Partial<Kept>) => useAll.setState({ [currentKey()]: { ...kept(), ...part } });

function useKept<T>(pick: (kept: Kept) => T): T {
  const file = useFocus(rootFile);
  return useAll((all) => pick(all[keyOf(file)] ?? NOTHING));
}

export const useMarks = () => useKept(({ marks }) => marks);
export const useWatches = () => useKept(({ watches }) => watches);
export const setWatches = (watches: string[]) => keep({ watches: [...new Set(watches)] });

/** Where a breakpoint is. A place has at most one. */
export function spotOf(at: Breakpoint): string {
  if (at.type === "error") return at.type;
  return JSON.stringify(at.type === "state" ? [at.type, at.graph, at.field] : [at.type, at.node]);
}

const markAt = (marks: Mark[], at: Breakpoint) =>
  marks.find((mark) => spotOf(mark.at) === spotOf(at));

export const useMark = (at: Breakpoint) => useKept(({ marks }) => markAt(marks, at));
export const existing = (at: Breakpoint) => markAt(kept().marks, at)?.at;

/** A plain breakpoint at a node of the graph on the canvas. */
export function atNode(name: string, type: Side = "before"): Breakpoint & { type: Side } {
  return { type, node: joinPath(currentPath(useFocus.getState()), name), condition: null };
}

export async function setMarks(marks: Mark[]) {
  keep({ marks });
  const { head } = useRun.getState();
  if (head?.controllable) await commands.setBreakpoints(head.id, await breakpointsFor("pinned"));
}

/** Sets a breakpoint, in the place of another or of itself. */
export function putMark(mark: Mark, replaced = mark.at) {
  const marks = kept().marks.filter(
    ({ at }) => spotOf(at) !== spotOf(mark.at) || spotOf(at) === spotOf(replaced),
  );
  const old = markAt(marks, replaced);
  return setMarks(old ? marks.map((one) => (one === old ? mark : one)) : [...marks, mark]);
}

export const removeMark = (at: Breakpoint) =>
  setMarks(kept().marks.filter((mark) => spotOf(mark.at) !== spotOf(at)));

export const toggleMark = (at: Breakpoint) =>
  existing(at) ? removeMark(at) : putMark({ at, enabled: true });

/** Keeps breakpoints on and inside a node when it is renamed. */
export function moveBreakpoints(from: string, to: string) {
  const old = atNode(from).node;
  const move = (path: string) =>
    `${path}/`.startsWith(`${old}/`) ? atNode(to).node + path.slice(old.length) : path;
  function moved(at: Breakpoint): Breakpoint {
    if (at.type === "error") return at;
    return at.type === "state" ? { ...at, graph: move(at.graph) } : { ...at, node: move(at.node) };
  }
  keep({ marks: kept().marks.map((mark) => ({ ...mark, at: moved(mark.at) })) });
}

export const OUTLINES: Record<Version, OutlineSource> = {
  pinned: ({ path }) => pinnedOutline(path),
  current: async ({ file }) => (file ? (await commands.openGraph(file)).outline : null),
};

/** The enabled breakpoints whose nodes exist. The others are kept: an undo may bring a node back. */
export async function breakpointsFor(version: Version): Promise<Breakpoint[]> {
  const [root] = useFocus.getState().trail;
  if (!root) return [];
  const exists = async (at: Breakpoint) => {
    if (at.type === "error") return true;
    const path = at.type === "state" ? joinPath(at.graph, "start") : at.node;
    const { trail, node = "start" } = await locate(path, root, OUTLINES[version]);
    return joinPath(trail.at(-1)?.path ?? "", node) === path;
  };
  const enabled = kept().marks.flatMap(({ at, enabled }) => (enabled ? [at] : []));
  const found = await Promise.all(enabled.map(exists));
  return enabled.filter((_, index) => found[index]);
}

export const breakpointsToStart = () => breakpointsFor("current");
