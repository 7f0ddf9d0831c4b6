import { create } from "zustand";
import { persist } from "zustand/middleware";
import { currentPath, joinPath, rootFile, useFocus } from "../shell/focus";
import { locate, type OutlineSource } from "../shell/locate";
import { useWorkspace } from "../workspace/store";

/** Node paths to pause before, for each root graph of each workspace. */
const useAll = create(persist((): Record<string, string[]> => ({}), { name: "breakpoints" }));

const keyOf = (file: string | null) => `${useWorkspace.getState().workspace?.folder}/${file}`;
const pathOf = (node: string) => joinPath(currentPath(useFocus.getState()), node);

const breakpoints = () => useAll.getState()[keyOf(rootFile(useFocus.getState()))] ?? [];

export function setBreakpoints(paths: string[]) {
  useAll.setState({ [keyOf(rootFile(useFocus.getState()))]: paths });
}

export function useHasBreakpoint(node: string): boolean {
  const file = useFocus(rootFile);
  const path = joinPath(useFocus(currentPath), node);
  return useAll((all) => all[keyOf(file)]?.includes(path) ?? false);
}

export function toggleBreakpoint(node: string) {
  const [paths, path] = [breakpoints(), pathOf(node)];
  setBreakpoints(paths.includes(path) ? paths.filter((other) => other !== path) : [...paths, path]);
}

/** Keeps breakpoints on and inside a node when it is renamed. */
export function moveBreakpoints(from: string, to: string) {
  const old = pathOf(from);
  const move = (path: string) =>
    `${path}/`.startsWith(`${old}/`) ? pathOf(to) + path.slice(old.length) : path;
  setBreakpoints(breakpoints().map(move));
}

/** The breakpoints whose nodes exist. The others are kept, since an undo may bring a node back. */
export async function breakpointsIn(outlineOf: OutlineSource): Promise<string[]> {
  const [root] = useFocus.getState().trail;
  if (!root) return [];
  const paths = breakpoints();
  const places = await Promise.all(paths.map((path) => locate(path, root, outlineOf)));
  const found = places.map(({ trail, node }) => node && joinPath(trail.at(-1)?.path ?? "", node));
  return paths.filter((path, index) => path === found[index]);
}
