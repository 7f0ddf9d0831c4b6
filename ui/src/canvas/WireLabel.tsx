import { useViewport } from "@xyflow/react";
import { Package, Waves } from "lucide-react";
import { type MouseEvent, memo, type ReactNode } from "react";
import type { Outline } from "../bindings";
import { WireValue } from "../debugger/WireValue";
import { ProblemIcon } from "../editor/Problems";
import { useFocus } from "../shell/focus";
import { ConditionEditor } from "../shell/later";
import { select } from "../shell/navigation";
import { editInPlace, useInPlace } from "./connecting";
import { useIsTaken, useWireValue } from "./overlay";
import { labelPlace } from "./routing";
import type { DrawnWire } from "./scene";
import { WireTools } from "./WireTools";

export const DELIVERIES = {
  streams: { icon: Waves, text: "Streams: each chunk is passed on as it comes" },
  gathered: { icon: Package, text: "Gathered: the stream becomes one value first" },
};

export const wireState = ({ problems }: DrawnWire, selected: boolean, taken: boolean) =>
  problems[0]?.severity ?? (selected ? "selected" : taken ? "taken" : "idle");

export function selectWire({ ctrlKey, metaKey, shiftKey }: MouseEvent, id: string) {
  const { nodes, wires, notes } = useFocus.getState();
  if (!(ctrlKey || metaKey || shiftKey)) return select([], [id]);
  select(nodes, wires.includes(id) ? wires.filter((one) => one !== id) : [...wires, id], notes);
}

function remarksOf({ edge, onError }: DrawnWire): string {
  const targets = edge?.map.map(({ target, source }) => target || source).join(", ");
  const remarks = [onError && "on error", edge?.only && `${edge.only} only`];
  return [...remarks, targets && `maps ${targets}`].filter(Boolean).join(" · ");
}

type Props = {
  outline: Outline;
  wire: DrawnWire;
  selected: boolean;
  editable: boolean;
  withTools: boolean;
};

/** What sits on a wire: its label and its tools, or the field in which its condition is typed. */
export const WireLabel = memo((props: Props) => {
  const { outline, wire, editable, withTools } = props;
  const { id, arms, problems } = wire;
  const value = useWireValue(id);
  const open = useInPlace((now) => (now.wire === id ? now : undefined));
  const says = Boolean(arms.length || problems.length || wire.delivery || remarksOf(wire) || value);
  if (!says && !withTools) return null;

  const { x, y, width, flat, side } = labelPlace(wire.points);
  const transform = `translate(${(side - 1) * 50}%, -50%) translate(${x - side * 10}px, ${y}px)`;
  // With no arm named, the one to edit is the case that was added last.
  const arm =
    arms[
      open?.arm ??
        Math.max(
          0,
          arms.findLastIndex(({ when }) => when !== null),
        )
    ];
  if (open && arm && editable) {
    return (
      <InPlace x={x} y={y}>
        <ConditionEditor outline={outline} to={wire.target} arm={arm} />
      </InPlace>
    );
  }
  return (
    <div className="wire-place" data-flat={flat} data-raised={withTools} style={{ transform }}>
      {says && <Words {...props} width={width} />}
      {withTools && <WireTools />}
    </div>
  );
});

/** Keeps its size however far the canvas is zoomed out. */
function InPlace({ x, y, children }: { x: number; y: number; children: ReactNode }) {
  const { zoom } = useViewport();
  const transform = `translate(-50%, -50%) translate(${x}px, ${y}px) scale(${1 / zoom})`;
  return (
    <div className="in-place nopan nowheel" style={{ transform }}>
      {children}
    </div>
  );
}

function Words({ outline, wire, selected, editable, width }: Props & { width: number }) {
  const { id, arms, problems, delivery } = wire;
  const taken = useIsTaken(id);
  const value = useWireValue(id);
  const remarks = remarksOf(wire);
  const problem = problems[0]?.message.replaceAll("`", "");
  const Delivery = delivery && DELIVERIES[delivery];
  function startEditing({ target }: MouseEvent) {
    const row = target instanceof Element ? target.closest<HTMLElement>("[data-arm]") : null;
    if (editable && arms.length > 0) editInPlace({ wire: id, arm: Number(row?.dataset.arm ?? 0) });
  }
  return (
    <button
      type="button"
      className="wire-label nopan"
      data-of-wire={id}
      data-wire={wireState(wire, selected, taken)}
      data-on-error={wire.onError}
      tabIndex={-1}
      style={{ maxWidth: problem ? 340 : width }}
      onClick={(event) => selectWire(event, id)}
      onDoubleClick={startEditing}
    >
      {arms.map(({ branch, index, when }, row) => (
        <span key={`${branch} ${index}`} className="wire-row" data-arm={row} title={when ?? ""}>
          {when !== null && (outline.branches[branch]?.cases.length ?? 0) > 1 && (
            <span className="wire-order" data-order={index + 1} />
          )}
          <span>{when ?? "else"}</span>
          {Delivery && row === 0 && <Delivery.icon role="img" aria-label={Delivery.text} />}
        </span>
      ))}
      {(remarks || (Delivery && arms.length === 0)) && (
        <span className="wire-row" title={Delivery?.text ?? remarks}>
          {Delivery && <Delivery.icon role="img" aria-label={Delivery.text} />}
          {remarks && <span>{remarks}</span>}
        </span>
      )}
      {problem && (
        <span className="wire-row wire-problem" title={problem}>
          <ProblemIcon problems={problems} />
          <span>{problem}</span>
        </span>
      )}
      {value !== undefined && <WireValue wire={id} />}
    </button>
  );
}
