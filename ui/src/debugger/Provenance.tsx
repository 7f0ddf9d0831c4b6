import { Box, CircleDot, Eye, GitFork, Play, UserPen, X } from "lucide-react";
import { commands, type Write } from "../bindings";
import { IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { formatMoment } from "../controls/format";
import { showFork } from "../fork/ForkDialog";
import { Diff } from "../json/Changes";
import { useRun } from "../run/store";
import { focus, useFocus } from "../shell/focus";
import { revealNode } from "../shell/navigation";
import { useLatest } from "../shell/useLatest";
import { VirtualList } from "../shell/VirtualList";
import { breakOnField } from "./BreakpointDialog";
import { setWatches, useWatches } from "./breakpoints";
import { useViewpoint } from "./moment";
import { showStep } from "./travel";

const WRITERS = { initial: Play, node: Box, person: UserPen };

const expressionFor = (field: string[]) =>
  field.reduce((start, name) => {
    if (/^[A-Za-z_]\w*$/.test(name)) return `${start}.${name}`;
    return `${start}[${/^\d+$/.test(name) ? name : JSON.stringify(name)}]`;
  }, "state");

/** Everything that wrote a field of the state, newest first. */
export function Provenance({ field, close }: { field: string[]; close(): void }) {
  const { run = "", step, place, subject, version } = useViewpoint();
  const watches = useWatches();
  // An inner graph may have run many times, and only the step says which time is meant.
  const upTo = place.graph === "" ? null : step;
  const { value: writes, error } = useLatest(subject + JSON.stringify(field), [version], () =>
    commands.provenance(run, upTo, place, field),
  );
  const name = field.join(".");
  function watch() {
    setWatches([...watches, expressionFor(field)]);
    close();
  }
  return (
    <section className="pane" aria-label="History">
      <header className="heading">
        <h2 className="grow clip">
          What wrote <code>{name}</code>
        </h2>
        <IconButton
          icon={CircleDot}
          label="Pause when it changes"
          onClick={() => breakOnField(name)}
        />
        <IconButton icon={Eye} label="Watch it" onClick={watch} />
        <IconButton icon={X} label="Close the history" onClick={close} />
      </header>
      {error && <Callout tone="error">{error}</Callout>}
      {writes?.length === 0 && <p className="faint">Nothing has written it.</p>}
      <VirtualList key={name} label="Writes" count={writes?.length ?? 0} rowHeight={50} measured>
        {(index) => <WriteRow write={writes?.at(-1 - index)} />}
      </VirtualList>
    </section>
  );
}

function WriteRow({ write }: { write: Write | undefined }) {
  const step = useRun(({ steps }) => steps[write?.step ?? -1]);
  const forkable = useRun(({ head }) => head?.forkable);
  const isLater = useFocus((state) => state.step !== null && (step?.id ?? -1) > state.step);
  if (!write) return null;
  const { by, node, span, operation, expression, at } = write;
  const Icon = WRITERS[by];
  const who = node ?? (by === "person" ? "A person's edit" : "The initial state");
  async function show() {
    if (node === null) return showStep(step);
    await revealNode(node, span);
    focus({ step: step?.id ?? null });
  }
  return (
    <div className="write">
      <div className="row">
        <button type="button" className="list-row" aria-label={`Go to ${who}`} onClick={show}>
          <Icon className="faint" />
          <strong>{who}</strong>
          <code className="grow clip faint" title={expression ?? undefined}>
            {operation === "set"
              ? expression && `= ${expression}`
              : `${operation} ${expression ?? ""}`}
          </code>
          <span className="figure">
            {by === "node" && step ? `step ${step.number}` : formatMoment(at)}
            {isLater && ", later"}
          </span>
        </button>
        {by === "node" && step && forkable && (
          <IconButton icon={GitFork} label={`Fork after ${who}`} onClick={() => showFork(step)} />
        )}
      </div>
      <Diff {...write} />
    </div>
  );
}
