import { ChevronLeft, ChevronRight, GitFork, MousePointerClick } from "lucide-react";
import { commands, type Span } from "../bindings";
import { useIsTaken } from "../canvas/overlay";
import { type Wire, wiresOf } from "../canvas/wires";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { LongText } from "../controls/LongText";
import { Section } from "../controls/Section";
import { StatusBadge } from "../controls/Status";
import { Decision } from "../debugger/Decision";
import { landings } from "../debugger/history";
import { useMoment } from "../debugger/moment";
import { PendingInput } from "../debugger/PendingInput";
import { useDrawing } from "../editor/useDrawing";
import { showFork } from "../fork/ForkDialog";
import { PayloadView } from "../run/PayloadView";
import { useRun } from "../run/store";
import { focus, useFocus } from "../shell/focus";
import { useLatest } from "../shell/useLatest";
import { SpanFacts } from "../trace/SpanFacts";
import { useShownSpan } from "../trace/useShownSpan";

/** What the run did at the selected node or wire, or in the span chosen in the trace. */
export function NodeData() {
  const { outline } = useDrawing();
  const selected = useFocus(({ wires }) => wires[0]);
  const wire = selected && outline && wiresOf(outline).find(({ id }) => id === selected);
  return wire ? <WireData wire={wire} /> : <VisitData />;
}

function VisitData() {
  const name = useFocus(({ nodes }) => nodes[0]);
  const isChosen = useFocus((state) => state.span !== null);
  const isOpen = useRun(({ id }) => id !== null);
  const { span, visits } = useShownSpan(name);
  const { moment } = useMoment();
  const held = moment?.held.find(({ node }) => node === name);
  // A node that has started has taken its input, which its visit shows.
  const isUnderway = span?.kind === "node" && span.step === null && !moment?.editable;
  const pending = (!isChosen && !isUnderway && moment?.edges.filter(({ to }) => to === name)) || [];

  if (!span && !held && pending.length === 0) {
    const hint = name ? `${name} has not run yet.` : "Select a node to see its input and output.";
    return (
      <Empty icon={MousePointerClick}>{isOpen ? hint : "Run the graph, then select a node."}</Empty>
    );
  }
  return (
    <div key={span?.id} className="ruled">
      <div className="stack tight">
        <div className="row">
          <h2 className="title grow clip">{span?.name ?? name}</h2>
          {span && <StatusBadge status={span.status} />}
        </div>
        {held && !isChosen && <Callout tone="note">{held.reason}</Callout>}
        {span && <Summary span={span} visits={visits} />}
      </div>
      {pending.map((edge) => (
        <PendingInput key={edge.from} edge={edge} editable={moment?.editable ?? false} />
      ))}
      {span && (
        <>
          <PayloadView
            title={span.kind === "model" ? "Sent to the model" : "Input"}
            payload={span.input}
          />
          {span.output ? (
            <PayloadView title="Output" payload={span.output} />
          ) : (
            <Streamed span={span.id} />
          )}
          {span.kind === "node" && <Decisions from={span.name} step={span.step} />}
          <ForkBefore span={span} />
        </>
      )}
    </div>
  );
}

function Summary({ span, visits }: { span: Span; visits: Span[] }) {
  const at = visits.indexOf(span);
  const move = (by: number) => ({
    disabled: !visits[at + by],
    onClick: () => focus({ span: visits[at + by]?.id ?? null }),
  });
  return (
    <>
      {visits.length > 1 && at >= 0 && (
        <div className="row">
          <span className="grow">
            Visit {at + 1} of {visits.length}
          </span>
          <IconButton icon={ChevronLeft} label="Previous visit" {...move(-1)} />
          <IconButton icon={ChevronRight} label="Next visit" {...move(1)} />
        </div>
      )}
      <SpanFacts span={span} />
      {span.retries.map(({ error }, attempt) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: an attempt is its number
        <Callout key={attempt} tone="warning">{`Attempt ${attempt + 1}: ${error}`}</Callout>
      ))}
      {span.error && <Callout tone="error">{span.error}</Callout>}
      {span.status === "handled" && (
        <p>The failure went down this node's error edges, and the run went on.</p>
      )}
    </>
  );
}

function WireData({ wire: { id, source, target, onError } }: { wire: Wire }) {
  const { span } = useShownSpan(source);
  const { moment } = useMoment();
  const taken = useIsTaken(id);
  const edge = moment?.edges.find(({ from, to }) => from === source && to === target);
  const sent = source === "start" ? span?.input : span?.output;
  return (
    <div className="ruled">
      <div className="stack tight">
        <h2 className="title clip">
          {source} → {target}
        </h2>
        {!taken && <p className="faint">Nothing has gone this way.</p>}
        {taken && onError && span?.error && <Callout tone="error">{span.error}</Callout>}
      </div>
      {edge && <PendingInput edge={edge} editable={moment?.editable ?? false} />}
      {!edge && taken && <PayloadView title={`Latest from ${source}`} payload={sent ?? null} />}
      <Decisions from={source} step={span?.step ?? null} />
    </div>
  );
}

function Decisions({ from, step: id }: { from: string; step: number | null }) {
  const run = useRun((open) => open.id) ?? "";
  const step = useRun(({ steps }) => steps[id ?? -1]);
  const { value } = useLatest(`${run} ${step?.id}`, [], async () =>
    step ? commands.runMoment(run, step.id, { graph: step.graph, items: step.items }) : null,
  );
  return value?.branches.map(
    // biome-ignore lint/suspicious/noArrayIndexKey: a node may have several branches
    (branch, index) => branch.from === from && <Decision key={index} branch={branch} />,
  );
}

function ForkBefore({ span }: { span: Span }) {
  const steps = useRun((run) => run.steps);
  const forkable = useRun(({ head }) => head?.forkable);
  const own = steps[span.step ?? -1];
  if (!own || !forkable) return null;
  const [before] = landings(steps, own, own.id, "back");
  return (
    <div className="stack">
      <Button icon={GitFork} onClick={() => showFork(before)}>
        Fork before this node
      </Button>
    </div>
  );
}

function Streamed({ span }: { span: number }) {
  const text = useRun((run) => run.texts[span]);
  if (!text) return null;
  return (
    <Section title="Streamed so far">
      <p className="prose">
        <LongText text={text} fromEnd />
      </p>
    </Section>
  );
}
