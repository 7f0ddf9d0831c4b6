import { type Answer, type Breakpoint, commands, type Failure, type Pace } from "../bindings";
import { dismissToast } from "../controls/toast";
import { breakpointsFor } from "../debugger/breakpoints";
import { afterEdits, graphIn } from "../editor/store";
import { formJson } from "../form/ValueForm";
import { focus, rootFile, useFocus } from "../shell/focus";
import { withConsent } from "../trust/withConsent";
import { inputOf, useInputs } from "./input";
import { pinOutlines, useRun, watchRun } from "./store";

export async function startRun(pace: Pace, extra: Breakpoint[] = []) {
  const file = rootFile(useFocus.getState());
  dismissToast();
  if (file) await withConsent(() => afterEdits(() => start(file, pace, extra)));
}

async function start(file: string, pace: Pace, extra: Breakpoint[]) {
  const outline = graphIn(file)?.outline;
  if (!outline) return;
  const input = formJson(outline.input.schema, inputOf(useInputs.getState()[file], outline));
  const breakpoints = [...(await breakpointsFor("current")), ...extra];
  try {
    await watchRun(await commands.startRun(file, input, breakpoints, pace));
  } catch (failure) {
    focus(
      (failure as Partial<Failure>).problems?.length ? { panel: "Problems" } : { inspector: "Run" },
    );
    throw failure;
  }
  focus(({ panel, nodes }) => ({
    panel: panel === "Problems" ? "Output" : panel,
    inspector: nodes.length === 1 ? "Data" : "Run",
  }));
}

export async function resumeRun(pace: Pace, answers: Answer[] = [], extra: Breakpoint[] = []) {
  const { head, version } = useRun.getState();
  if (!head) return;
  dismissToast();
  const breakpoints = [...(await breakpointsFor(version)), ...extra];
  const resume = () => commands.resumeRun(head.id, answers, breakpoints, pace, version);
  if ((await withConsent(resume)) === undefined) return;
  focus({ step: null });
  if (version === "pinned") return;
  // The run has taken the new version as its own.
  useRun.setState({ version: "pinned", outlines: {} });
  await pinOutlines();
}

/** A question is answered only by its own form's button, never by a key that means "go on". */
export function canResume() {
  const { head } = useRun.getState();
  return head?.resumable === true && head.status !== "waiting";
}

export const canRunOn = () => useRun.getState().id === null || canResume();

/** Starts or continues a run with one more breakpoint, for this stretch only. */
export const runTo = (at: Breakpoint) =>
  canResume() ? resumeRun("run", [], [at]) : startRun("run", [at]);
