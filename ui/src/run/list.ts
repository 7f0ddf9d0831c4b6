// The list of runs stays in Rust. A view of it holds only the rows around those on screen.
import { useCallback, useState } from "react";
import { create } from "zustand";
import { commands, type RunStatus } from "../bindings";
import { useLatest } from "../shell/useLatest";

const PAGE = 100;

export type RunFilter = { text: string; status: RunStatus | null; graph: string | null };

export const ALL_RUNS: RunFilter = { text: "", status: null, graph: null };

const useList = create(() => ({ database: 0, revision: 0 }));

/** Changes whenever a run is added, removed or changes its status. */
export const useRunsRevision = () => useList(({ revision }) => revision);

export const refreshRuns = () => useList.setState(({ revision }) => ({ revision: revision + 1 }));

/** Forgets the rows on screen, which are another database's. */
export const resetRuns = () =>
  useList.setState(({ database, revision }) => ({
    database: database + 1,
    revision: revision + 1,
  }));

export function useRuns(filter: RunFilter) {
  const { database, revision } = useList();
  const [page, setPage] = useState(0);
  const offset = Math.max(0, page - 1) * PAGE;
  const { value, error } = useLatest(`${database}`, [revision, filter, offset], async () => ({
    offset,
    // Before the first workspace has opened there is nothing to ask.
    list:
      database > 0 ? await commands.listRuns({ ...filter, offset, limit: 3 * PAGE }) : undefined,
  }));
  return {
    list: value?.list,
    error,
    runAt: (index: number) => value?.list?.runs[index - value.offset],
    onReach: useCallback((index: number) => setPage(Math.floor(index / PAGE)), []),
  };
}
