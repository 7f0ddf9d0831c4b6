import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { ArrowRight, Flag, Layers, Play, Zap } from "lucide-react";
import type { OutlineNode, Problem } from "../bindings";
import { formatDuration } from "../controls/format";
import { StatusIcon } from "../controls/Status";
import { BreakpointMarks } from "../debugger/BreakpointMarks";
import { NodeNote } from "../debugger/NodeNote";
import { ProblemIcon } from "../editor/Problems";
import { useRun } from "../run/store";
import { KindIcon } from "./KindIcon";
import { useNodeProgress } from "./overlay";

export type CardNode = Node<{ node: OutlineNode; problems: Problem[] }, "card">;
export type TerminalNode = Node<{ type: string }, "terminal">;

const TAIL = 120;

/** A wire can be drawn from any side; where it then runs is up to the router. */
function Handles() {
  return Object.values(Position).map((side) => (
    <Handle key={side} id={side} type="source" position={side} />
  ));
}

export function NodeCard({ data: { node, problems } }: NodeProps<CardNode>) {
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
        <span className="clip">{node.input}</span>
        <ArrowRight />
        <span className="clip">{node.output}</span>
        <span className="grow" />
        {node.effect !== "none" && <Zap role="img" aria-label={`Effect: ${node.effect}`} />}
        {node.graphs.length > 0 && <Layers role="img" aria-label="Double-click to enter" />}
      </div>
      <Handles />
    </div>
  );
}

export function Terminal({ id, data }: NodeProps<TerminalNode>) {
  return (
    <div className="card terminal">
      {id === "start" ? <Play /> : <Flag />}
      <strong>{id}</strong>
      <span className="clip faint">{data.type}</span>
      <Handles />
    </div>
  );
}
