import {
  BaseEdge,
  type Edge,
  EdgeLabelRenderer,
  type EdgeProps,
  type Rect,
  useInternalNode,
} from "@xyflow/react";
import type { Problem } from "../bindings";
import { ProblemIcon } from "../editor/Problems";
import { select } from "../shell/navigation";
import { useIsTaken } from "./overlay";
import { labelPlace, type Route, route, svgPath } from "./routing";
import type { Wire } from "./wires";

type Data = { wire: Wire; points: Route; from: Rect; to: Rect; problems: Problem[] };
export type WireEdge = Edge<Data, "wire"> & { data: Data };

/** Where a card is now, which differs from its saved box while it is dragged. */
function useLiveBox(id: string, saved: Rect): Rect {
  const { x, y } = useInternalNode(id)?.position ?? saved;
  return x === saved.x && y === saved.y ? saved : { ...saved, x, y };
}

function arrowhead(points: Route) {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return undefined;
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return `translate(${tip.x} ${tip.y}) rotate(${angle})`;
}

function labelOf({ arms, edge, onError }: Wire): string {
  if (onError) return "on error";
  const mapping = edge?.map.length ? `maps ${edge.map.map(({ target }) => target).join(", ")}` : "";
  return [...arms, edge?.only && `${edge.only} only`, mapping].filter(Boolean).join(" · ");
}

export function WireLine({ id, source, target, data, selected }: EdgeProps<WireEdge>) {
  const from = useLiveBox(source, data.from);
  const to = useLiveBox(target, data.to);
  const dragged = from !== data.from || to !== data.to;
  const points = dragged ? route(from, source === target ? from : to) : data.points;
  const taken = useIsTaken(id);
  const [problem] = data.problems;
  const label = problem?.message.replaceAll("`", "") ?? labelOf(data.wire);
  const place = labelPlace(points);
  const state = problem?.severity ?? (selected ? "selected" : taken ? "taken" : "idle");

  return (
    <g
      className="wire"
      data-wire={state}
      data-only={data.wire.edge?.only}
      data-on-error={data.wire.onError}
    >
      <BaseEdge path={svgPath(points)} />
      <path className="arrowhead" d="M0 0L-7 -4L-7 4Z" transform={arrowhead(points)} />
      {label && (
        <EdgeLabelRenderer>
          <button
            type="button"
            className="wire-label nodrag nopan"
            data-wire={state}
            data-on-error={data.wire.onError}
            title={label}
            tabIndex={-1}
            style={{
              transform: `translate(-50%, -50%) translate(${place.x}px, ${place.y}px)`,
              maxWidth: problem ? 340 : place.width,
            }}
            onClick={(event) => {
              event.stopPropagation();
              select([], [id]);
            }}
          >
            {problem && <ProblemIcon problems={data.problems} />}
            <span>{label}</span>
          </button>
        </EdgeLabelRenderer>
      )}
    </g>
  );
}
