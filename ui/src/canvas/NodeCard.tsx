import type { NodeProps } from "@xyflow/react";
import { ArrowRight, Flag, Layers, Pin, Play, Zap } from "lucide-react";
import { memo } from "react";
import { Attached } from "../agents/Attached";
import { formatDuration } from "../controls/format";
import { StatusIcon } from "../controls/Status";
import { BreakpointMarks } from "../debugger/BreakpointMarks";
import { NodeNote } from "../debugger/NodeNote";
import { ProblemIcon } from "../editor/Problems";
import { usePin } from "../editor/store";
import { useRun } from "../run/store";
import { KindIcon } from "./KindIcon";
import { useNodeProgress } from "./overlay";
import type { CardNode, TerminalNode } from "./scene";
import { useWireDrag } from "./wireDrag";

const TAIL = 120;

const SIDES = ["top", "right", "bottom", "left"];
const SCALARS = /^(any|string|integer|number|boolean)\b/;

/** A wire can be drawn from any side; where it then runs is up to the router. */
function Ports({ node }: { node: string }) {
  return SIDES.map((side) => (
    <span key={side} className="port nodrag nopan" data-port={node} data-side={side} />
  ));
}

/** While a wire is dragged, whether it would fit this node. */
const useFit = (node: string) => useWireDrag(({ fits }) => fits?.get(node)?.fit);

function TypeLabel({ label }: { label: string }) {
  return (
    <span className="clip" data-type={label.match(SCALARS)?.[1] ?? "named"} title={label}>
      {label}
    </span>
  );
}

export function NodeCard({ data }: NodeProps<CardNode>) {
  return (
    <>
      <Card {...data} />
      <Attached node={data.node} />
    </>
  );
}

const Card = memo(({ node, problems }: CardNode["data"]) => {
  const pin = usePin(node.name);
  const fit = useFit(node.name);
  const progress = useNodeProgress(node.name);
  const live = progress?.status === "running" ? progress.span : undefined;
  const tail = useRun(({ texts }) => texts[live ?? -1]?.slice(-TAIL));
  const status = tail ? "streaming" : progress?.status;
  const handled = useRun(({ spans }) =>
    status === "handled" ? spans[progress?.span ?? -1]?.error : undefined,
  );
  const summary = handled ? `Failed: ${handled}` : (node.description ?? node.summary);

  return (
    <div
      className="card"
      data-status={status}
      data-tone={status}
      data-fit={fit}
      data-invalid={problems.some(({ severity }) => severity === "error")}
    >
      <BreakpointMarks node={node.name} />
      <NodeNote node={node.name} />
      <div className="row">
        <KindIcon kind={node.kind} />
        <strong className="grow clip">{node.name}</strong>
        {problems.length > 0 && (
          <span className="row" title={problems.map(({ message }) => message).join("\n")}>
            <ProblemIcon problems={problems} />
          </span>
        )}
        {pin && (
          <span
            className="badge"
            data-tone={pin.stale ? "warning" : "paused"}
            title={pin.stale ?? "Studio runs use its pinned output"}
          >
            <Pin role="img" aria-label="Pinned" />
            {pin.stale && "stale"}
          </span>
        )}
        {progress && progress.visits > 1 && <span className="figure">×{progress.visits}</span>}
        {status === "done" && progress?.duration !== undefined && (
          <span className="figure">{formatDuration(progress.duration)}</span>
        )}
        {status === "handled" && <span className="toned small">handled</span>}
        {status && <StatusIcon status={status} />}
      </div>
      {tail ? (
        <div className="card-tail">
          <span>{tail}</span>
        </div>
      ) : (
        <div className="card-summary clip" title={summary}>
          {summary}
        </div>
      )}
      <div className="card-ports">
        <TypeLabel label={node.input} />
        <ArrowRight />
        <TypeLabel label={node.output} />
        <span className="grow" />
        {node.effect !== "none" && <Zap role="img" aria-label={`Effect: ${node.effect}`} />}
        {(node.graphs.length > 0 || node.attached?.has_inside) && (
          <Layers role="img" aria-label="Double-click to enter" />
        )}
      </div>
      <Ports node={node.name} />
    </div>
  );
});

export function Terminal({ id, data }: NodeProps<TerminalNode>) {
  return (
    <div className="card terminal" data-fit={useFit(id)}>
      {id === "start" ? <Play /> : <Flag />}
      <strong>{id}</strong>
      <TypeLabel label={data.type} />
      {id === "start" && <Ports node={id} />}
    </div>
  );
}
