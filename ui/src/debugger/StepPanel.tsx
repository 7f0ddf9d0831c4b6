import { Footprints } from "lucide-react";
import { Fragment, useMemo } from "react";
import type { Moment } from "../bindings";
import { formatDuration } from "../controls/format";
import { Section } from "../controls/Section";
import { type Status, StatusIcon } from "../controls/Status";
import { withCode } from "../controls/withCode";
import { Changes } from "../json/Changes";
import { useRun } from "../run/store";
import { focus } from "../shell/focus";
import { select } from "../shell/navigation";
import { Decision } from "./Decision";
import { PendingInput } from "./PendingInput";
import { WithMoment } from "./WithMoment";

/** A wide fan-out is better read on the canvas. */
const SHOWN = 50;

/** One superstep, left to right: what ran, where that led, and what comes of it. */
export function StepPanel() {
  return (
    <WithMoment icon={Footprints} idle="What each step of a run did, and why, appears here.">
      {(moment) => (
        <div className="columns">
          <Ran moment={moment} />
          {moment.branches.length > 0 && (
            <div className="stack tight">
              {moment.branches.slice(0, SHOWN).map((branch, index) => (
                // biome-ignore lint/suspicious/noArrayIndexKey: a node may have several branches
                <Decision key={index} branch={branch} />
              ))}
            </div>
          )}
          <Next moment={moment} />
        </div>
      )}
    </WithMoment>
  );
}

function Ran({ moment }: { moment: Moment }) {
  const step = useRun(({ steps }) => steps[moment.step ?? -1]);
  const spans = useRun((run) => run.spans);
  const stepOf = useMemo(
    () => spans.map(({ kind, step }) => (kind === "node" ? step : null)),
    [spans],
  );
  const ran = useMemo(
    () => spans.filter((_, id) => stepOf[id] === step?.id),
    [spans, stepOf, step],
  );
  return (
    <div>
      <Section title={`Step ${step?.number ?? 0} ran`}>
        {ran.length === 0 && <p className="faint">The graph received its input.</p>}
        {ran.slice(0, SHOWN).map(({ id, name, status, duration_ms }) => (
          <NodeRow
            key={id}
            name={name}
            status={status}
            span={id}
            figure={formatDuration(duration_ms ?? 0)}
          />
        ))}
        <Rest of={ran.length} />
      </Section>
      {moment.changes.length > 0 && (
        <Section title="It changed">
          <Changes changes={moment.changes} />
        </Section>
      )}
    </div>
  );
}

function Next({ moment: { next, held, edges, editable } }: { moment: Moment }) {
  const inputsOf = (node: string) =>
    edges
      .filter(({ to }) => to === node)
      .slice(0, SHOWN)
      .map((edge) => <PendingInput key={edge.from} edge={edge} editable={editable} compact />);
  return (
    <Section title="Next">
      {next.length + held.length === 0 && <p className="faint">Nothing is left to run.</p>}
      {next.slice(0, SHOWN).map((node) => (
        <Fragment key={node}>
          <NodeRow name={node} status="queued" />
          {inputsOf(node)}
        </Fragment>
      ))}
      <Rest of={next.length} />
      {held.slice(0, SHOWN).map(({ node, status, reason }) => (
        <Fragment key={node}>
          <NodeRow name={node} status={status === "waiting" ? "paused" : status} figure={status} />
          <p className="under-row faint prose">{withCode(reason)}</p>
          {inputsOf(node)}
        </Fragment>
      ))}
      <Rest of={held.length} />
    </Section>
  );
}

function Rest({ of }: { of: number }) {
  return of > SHOWN && <p className="under-row faint">and {of - SHOWN} more</p>;
}

type RowProps = { name: string; status: Status; figure?: string; span?: number };

function NodeRow({ name, status, figure, span }: RowProps) {
  function show() {
    select([name]);
    focus({ span: span ?? null, inspector: "Data" });
  }
  return (
    <button type="button" className="list-row flush" onClick={show}>
      <StatusIcon status={status} />
      <strong className="grow clip">{name}</strong>
      <span className="figure">{figure}</span>
    </button>
  );
}
