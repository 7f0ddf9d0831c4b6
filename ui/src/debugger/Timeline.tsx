import { StatusIcon } from "../controls/Status";
import { useRun } from "../run/store";
import { focus, isStepOf, useFocus } from "../shell/focus";

/** A long loop would bury the window in chips; looking back moves this window along. */
const SHOWN = 200;

function stepsHere() {
  const { trail } = useFocus.getState();
  return useRun.getState().steps.filter((step) => isStepOf(trail, step));
}

export function stepBack() {
  const chosen = useFocus.getState().step ?? Number.POSITIVE_INFINITY;
  const earlier = stepsHere().findLast(({ id }) => id < chosen);
  if (earlier) focus({ step: earlier.id, span: null });
}

function keepInView(element: HTMLElement | null) {
  element?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

/** The supersteps of the graph on the canvas. Choosing one shows the run as it was then. */
export function Timeline() {
  const status = useRun((run) => run.head?.status);
  const all = useRun((run) => run.steps);
  const trail = useFocus((state) => state.trail);
  const chosen = useFocus((state) => state.step);
  if (!status) return null;

  const steps = all.filter((step) => isStepOf(trail, step));
  const at = chosen === null ? steps.length : steps.findIndex(({ id }) => id === chosen);
  const first = Math.max(0, at - SHOWN / 2);
  return (
    <ol className="timeline" aria-label="Steps">
      {steps.slice(first, first + SHOWN).map(({ id, number, nodes }) => (
        <li key={id} ref={id === chosen ? keepInView : undefined}>
          <button
            type="button"
            aria-current={id === chosen}
            onClick={() => focus({ step: id, span: null })}
          >
            <span className="badge" data-tone="note">
              {number}
            </span>
            <span className="clip">{number === 0 ? "start" : nodes.join(", ")}</span>
          </button>
        </li>
      ))}
      <li key={`now ${steps.length}`} ref={chosen === null ? keepInView : undefined}>
        <button type="button" aria-current={chosen === null} onClick={() => focus({ step: null })}>
          <StatusIcon status={status} />
          now
        </button>
      </li>
    </ol>
  );
}
