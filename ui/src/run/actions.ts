import { commands, type Failure, type Pace } from "../bindings";
import { dismissToast } from "../controls/toast";
import { answersTo } from "../debugger/answers";
import { breakpointsIn } from "../debugger/breakpoints";
import { afterEdits, graphIn } from "../editor/store";
import { formJson } from "../form/ValueForm";
import { focus, rootFile, useFocus } from "../shell/focus";
import { withConsent } from "../trust/withConsent";
import { inputOf, useInputs } from "./input";
import { pinnedOutline, useRun, watchRun } from "./store";

export async function startRun(pace: Pace) {
  const file = rootFile(useFocus.getState());
  dismissToast();
  if (file) await withConsent(() => afterEdits(() => start(file, pace)));
}

async function start(file: string, pace: Pace) {
  const outline = graphIn(file)?.outline;
  if (!outline) return;
  const input = formJson(outline.input.schema, inputOf(useInputs.getState()[file], outline));
  const breakpoints = await breakpointsIn(
    async (crumb) => (await commands.openGraph(crumb.file ?? file)).outline,
  );
  try {
    await watchRun(await commands.startRun(file, input, breakpoints, pace));
  } catch (failure) {
    focus(
      (failure as Partial<Failure>).problems?.length ? { panel: "Problems" } : { inspector: "Run" },
    );
    throw failure;
  }
  await Promise.all(useFocus.getState().trail.map(({ path }) => pinnedOutline(path)));
  focus(({ panel, nodes }) => ({
    panel: panel === "Problems" ? "Output" : panel,
    inspector: nodes.length === 1 ? "Data" : "Run",
  }));
}

/** Continues the open run, with the answers in the forms of the given interrupts. */
export async function resumeRun(pace: Pace, answering: string[] = []) {
  const { head } = useRun.getState();
  if (!head) return;
  dismissToast();
  const breakpoints = await breakpointsIn(({ path }) => pinnedOutline(path));
  const answers = answersTo(head, answering);
  await withConsent(() => commands.resumeRun(head.id, answers, breakpoints, pace));
  focus({ step: null });
}
