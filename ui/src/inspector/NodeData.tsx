import { MousePointerClick } from "lucide-react";
import type { Span } from "../bindings";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { formatDuration } from "../controls/format";
import { Section } from "../controls/Section";
import { Select } from "../controls/Select";
import { StatusBadge } from "../controls/Status";
import { PayloadView } from "../run/PayloadView";
import { useRun } from "../run/store";
import { currentPath, focus, isWithin, joinPath, useFocus } from "../shell/focus";

/** What went into and came out of the selected node, or the span chosen in the trace. */
export function NodeData() {
  const all = useRun((run) => run.spans);
  const { nodes, span: chosen, step, trail } = useFocus();
  const spans = all.filter((one) => isWithin(trail, one));
  const graph = useFocus(currentPath);
  const [name] = nodes;
  const visits = spans.filter(
    ({ kind, path }) => kind === "node" && path === joinPath(graph, name ?? ""),
  );
  const atTerminal = name === "start" || name === "end";
  const candidates = atTerminal
    ? spans.filter(({ kind, path }) => kind === "graph" && path === graph)
    : visits;
  const latest = candidates.findLast(
    (visit) => atTerminal || step === null || (visit.step ?? step + 1) <= step,
  );
  const span = all[chosen ?? -1] ?? latest;

  if (!span) {
    const hint = name ? `${name} has not run yet.` : "Select a node to see its input and output.";
    return (
      <Empty icon={MousePointerClick}>
        {all.length > 0 ? hint : "Run the graph, then select a node."}
      </Empty>
    );
  }
  const labels = visits.map((_, index) => `Visit ${index + 1} of ${visits.length}`);
  return (
    <div key={span.id} className="ruled">
      <div className="stack tight">
        <div className="row">
          <h2 className="title grow clip">{span.name}</h2>
          <StatusBadge status={span.status} />
        </div>
        <p className="faint">{factsOf(span)}</p>
        {visits.length > 1 && visits.includes(span) && (
          <Select
            label="Visit"
            options={labels}
            value={labels[visits.indexOf(span)]}
            onChange={(label) => focus({ span: visits[labels.indexOf(label ?? "")]?.id ?? null })}
          />
        )}
        {span.error && <Callout tone="error">{span.error}</Callout>}
        {span.status === "handled" && (
          <p>The failure went down this node's error edges, and the run went on.</p>
        )}
      </div>
      <PayloadView title="Input" payload={span.input} />
      {span.output ? (
        <PayloadView title="Output" payload={span.output} />
      ) : (
        <Streamed span={span.id} />
      )}
    </div>
  );
}

function factsOf({ kind, implementation, duration_ms, usage }: Span): string {
  const tokens = usage && `${usage.input_tokens} tokens in, ${usage.output_tokens} out`;
  return [kind, implementation, duration_ms !== null && formatDuration(duration_ms), tokens]
    .filter(Boolean)
    .join(" · ");
}

function Streamed({ span }: { span: number }) {
  const text = useRun((run) => run.texts[span]);
  if (!text) return null;
  return (
    <Section title="Streamed so far">
      <p className="prose">{text}</p>
    </Section>
  );
}
