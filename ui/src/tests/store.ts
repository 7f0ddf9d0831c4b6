import { create } from "zustand";
import { type CaseResult, commands } from "../bindings";
import { messageOf } from "../controls/failure";
import { withConsent } from "../trust/withConsent";
import { useWorkspace } from "../workspace/store";

export type CaseId = { file: string; name: string };
export type Verdict = Pick<CaseResult, "passed" | "skipped" | "duration_ms" | "failure">;

type State = {
  /** Changes when this window has written to a test file. */
  revision: number;
  chosen?: string;
  verdicts: Record<string, Verdict | undefined>;
  /** The keys of the cases that are yet to finish; the first is running. */
  queue: string[];
};

export const useTests = create<State>(() => ({ revision: 0, verdicts: {}, queue: [] }));

export const keyOf = ({ file, name }: CaseId) =>
  JSON.stringify([useWorkspace.getState().workspace?.folder, file, name]);

/** A case that was just written has no verdict yet. */
export function caseChanged(id: CaseId) {
  useTests.setState(({ revision, verdicts }) => ({
    revision: revision + 1,
    chosen: keyOf(id),
    verdicts: { ...verdicts, [keyOf(id)]: undefined },
  }));
}

/** Lets the running case finish, and drops the rest. */
export const cancelTests = () => useTests.setState(({ queue }) => ({ queue: queue.slice(0, 1) }));

function refused(reason: unknown): Verdict {
  const failure = { message: messageOf(reason), node: null, expected: null, actual: null };
  return { passed: false, skipped: false, duration_ms: 0, failure };
}

export async function runCases(cases: CaseId[], live = false) {
  if (useTests.getState().queue.length > 0) return;
  useTests.setState({ queue: cases.map(keyOf) });
  for (const id of cases) {
    const key = keyOf(id);
    if (useTests.getState().queue[0] !== key) break;
    const verdict = await withConsent(() => commands.runTest(id.file, id.name, live)).catch(
      refused,
    );
    if (!verdict) break;
    useTests.setState(({ queue, verdicts, chosen }) => ({
      queue: queue.slice(1),
      verdicts: { ...verdicts, [key]: verdict },
      chosen: verdict.failure && !verdicts[chosen ?? ""]?.failure ? key : chosen,
    }));
  }
  useTests.setState({ queue: [] });
}
