import { create } from "zustand";
import type { Kind, RunSummary, WorkspaceView } from "../bindings";

type State = { workspace: WorkspaceView | null; runs: RunSummary[]; kinds: Kind[] };

export const useWorkspace = create<State>(() => ({ workspace: null, runs: [], kinds: [] }));

export const useKind = (name: string) =>
  useWorkspace(({ kinds }) => kinds.find((kind) => kind.name === name));
