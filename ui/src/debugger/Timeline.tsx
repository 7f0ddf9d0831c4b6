import { GitFork } from "lucide-react";
import { useMemo } from "react";
import type { Step } from "../bindings";
import { Button } from "../controls/Button";
import { StatusIcon } from "../controls/Status";
import { showFork } from "../fork/ForkDialog";
import { useRun } from "../run/store";
import { focus, isStepOf, useFocus } from "../shell/focus";
import { showStep, stepInView } from "./travel";

/** How many chips are drawn on each side of the chosen one. The slider reaches the rest. */
const AROUND = 15;

export const labelOf = ({ number, nodes }: Pick<Step, "number" | "nodes">) =>
  number === 0 ? "start" : nodes.join(", ");

function keepInView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** The supersteps of the graph on the canvas. Choosing one shows the run as it was then. */
export function Timeline() {
  const status = useRun((run) => run.head?.status);
  const forkable = useRun((run) => run.head?.forkable);
  const all = useRun((run) => run.steps);
  const trail = useFocus((state) => state.trail);
  const chosen = useFocus((state) => state.step);
  const steps = useMemo(() => all.filter((step) => isStepOf(trail, step)), [all, trail]);
  if (!status) return null;

  const at = chosen === null ? steps.length : steps.findIndex(({ id }) => id === chosen);
  const show = (step: Step | undefined) =>
    step ? showStep(step) : focus({ step: null, span: null });
  const first = Math.max(0, at - AROUND);
  return (
    <div className="timeline">
      <input
        type="range"
        aria-label="Scrub through the steps"
        aria-valuetext={steps[at] ? `After step ${steps[at].number}` : "Now"}
        max={steps.length}
        value={at}
        onChange={(event) => show(steps[event.target.valueAsNumber])}
      />
      <ol aria-label="Steps">
        {steps.slice(first, first + 2 * AROUND).map((step) => (
          <li key={step.id} ref={step.id === chosen ? keepInView : undefined}>
            <button
              type="button"
              title={step.inherited ? "From the run that this one was forked from" : undefined}
              data-inherited={step.inherited}
              aria-current={step.id === chosen}
              onClick={() => show(step)}
            >
              <span className="badge" data-tone="note">
                {step.number}
              </span>
              <span className="clip">{labelOf(step)}</span>
            </button>
          </li>
        ))}
        <li key={`now ${steps.length}`} ref={chosen === null ? keepInView : undefined}>
          <button type="button" aria-current={chosen === null} onClick={() => show(undefined)}>
            <StatusIcon status={status} />
            now
          </button>
        </li>
      </ol>
      <Button
        look="quiet"
        icon={GitFork}
        title="Start another run from this step"
        disabled={!forkable || steps.length === 0}
        onClick={() => showFork(stepInView())}
      >
        Fork
      </Button>
    </div>
  );
}
