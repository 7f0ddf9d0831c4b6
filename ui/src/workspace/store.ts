import { create } from "zustand";
import type { Kind, WorkspaceView } from "../bindings";

type State = { workspace: WorkspaceView | null; kinds: Kind[] };

export const useWorkspace = create<State>(() => ({ workspace: null, kinds: [] }));

export const useKind = (name: string) =>
  useWorkspace(({ kinds }) => kinds.find((kind) => kind.name === name));
