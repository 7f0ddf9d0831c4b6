import { type Rect, ViewportPortal } from "@xyflow/react";
import { memo } from "react";
import type { Outline } from "../bindings";
import { withCode } from "../controls/withCode";
import { useFocus } from "../shell/focus";
import { boxesOf } from "./layout";
import { useIsTaken } from "./overlay";
import { type Route, route, svgPath } from "./routing";
import type { DrawnWire } from "./scene";
import type { CardDrag } from "./useCardDrag";
import { selectWire, WireLabel, wireState } from "./WireLabel";
import { WireGrips } from "./WireTools";
import { useWireDrag } from "./wireDrag";

type Props = { outline: Outline; wires: DrawnWire[]; drag: CardDrag; editable: boolean };

export function WireLayer({ outline, wires, drag: { places, onto }, editable }: Props) {
  const selected = useFocus((state) => state.wires);
  const lifted = useWireDrag(({ drag }) => drag?.moving?.id);
  const boxes = boxesOf(outline);

  /** A wire to a card that is being dragged takes the direct way until the card is put down. */
  function following(wire: DrawnWire): DrawnWire {
    if (!places.has(wire.source) && !places.has(wire.target)) return wire;
    const now = (name: string) => ({ ...(boxes.get(name) as Rect), ...places.get(name) });
    const from = now(wire.source);
    return { ...wire, points: route(from, wire.source === wire.target ? from : now(wire.target)) };
  }
  const drawn = wires.filter(({ id }) => id !== lifted).map(following);
  const isSelected = ({ id }: DrawnWire) => selected.includes(id) || id === onto?.id;
  const only = selected.length === 1 ? drawn.find(({ id }) => id === selected[0]) : undefined;

  return (
    <ViewportPortal>
      <svg className="wires" aria-label="Wires">
        {drawn.map((wire) => (
          <WireLine key={wire.id} wire={wire} selected={isSelected(wire)} />
        ))}
      </svg>
      {drawn.map((wire) => (
        <WireLabel
          key={wire.id}
          {...{ outline, wire, editable }}
          selected={isSelected(wire)}
          withTools={editable && wire === only}
        />
      ))}
      {only && editable && <WireGrips wire={only} />}
      <LooseWire boxes={boxes} />
    </ViewportPortal>
  );
}

function Arrow({ points }: { points: Route }) {
  const [before, tip] = points.slice(-2);
  if (!before || !tip) return null;
  const angle = (Math.atan2(tip.y - before.y, tip.x - before.x) * 180) / Math.PI;
  return (
    <>
      <path className="wire-line" d={svgPath(points)} />
      <path
        className="arrowhead"
        d="M0 0L-7 -4L-7 4Z"
        transform={`translate(${tip.x} ${tip.y}) rotate(${angle})`}
      />
    </>
  );
}

const WireLine = memo(({ wire, selected }: { wire: DrawnWire; selected: boolean }) => (
  // biome-ignore lint/a11y/noStaticElementInteractions: the keyboard selects a wire by a command
  <g
    className="wire nopan"
    aria-label={`${wire.source} to ${wire.target}`}
    data-id={wire.id}
    data-of-wire={wire.id}
    data-wire={wireState(wire, selected, useIsTaken(wire.id))}
    data-selected={selected}
    data-only={wire.edge?.only}
    data-on-error={wire.onError}
    data-delivery={wire.delivery}
    onClick={(event) => selectWire(event, wire.id)}
  >
    <path className="wire-reach" d={svgPath(wire.points)} />
    <Arrow points={wire.points} />
  </g>
));

/** The wire in the user's hand, and why it would not fit the card under it. */
function LooseWire({ boxes }: { boxes: Map<string, Rect> }) {
  const { drag, fits } = useWireDrag();
  const fixed = drag && boxes.get(drag.node);
  if (!drag || !fixed) return null;
  const loose = boxes.get(drag.over ?? "") ?? { ...drag.to, width: 0, height: 0 };
  const points = drag.side === "output" ? route(fixed, loose) : route(loose, fixed);
  const { fit, reason } = fits?.get(drag.over ?? "") ?? {};
  const state = fit === "no" ? "error" : "selected";
  return (
    <>
      <svg className="wires loose" aria-hidden>
        <g data-wire={state}>
          <Arrow points={points} />
        </g>
      </svg>
      {reason && (
        <div
          className="wire-hint"
          data-wire={state}
          style={{ translate: `calc(${drag.to.x}px - 50%) ${drag.to.y + 26}px` }}
        >
          {withCode(reason)}
        </div>
      )}
    </>
  );
}
