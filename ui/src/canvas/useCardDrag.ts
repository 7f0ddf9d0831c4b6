import type { NodeChange } from "@xyflow/react";
import { useMemo, useState } from "react";
import type { Edit, Outline, Position } from "../bindings";
import { editDrawing } from "./editing";
import { around, meet } from "./geometry";
import { boxesOf, isTerminal } from "./layout";
import { segments } from "./routing";
import type { CanvasNode, Scene } from "./scene";
import { move } from "./selection";
import { partsOf } from "./wires";

const AT_REST = new Map<string, Position>();

export type CardDrag = ReturnType<typeof useCardDrag>;

/** Where cards are while they are dragged. One with no wires can be dropped onto a wire. */
export function useCardDrag(outline: Outline, { wires }: Scene) {
  const [places, setPlaces] = useState(AT_REST);

  const onto = useMemo(() => {
    const [[name, place] = [], other] = places;
    const box = boxesOf(outline).get(name ?? "");
    if (!name || !box || other || isTerminal(name)) return undefined;
    if (wires.some(({ source, target }) => source === name || target === name)) return undefined;
    const card = { ...box, ...place };
    return wires.find(({ points }) => segments(points).some((part) => meet(around(part, 1), card)));
  }, [places, outline, wires]);

  function follow(changes: NodeChange<CanvasNode>[]) {
    const moves = changes.flatMap((change) =>
      change.type === "position" && change.position ? [[change.id, change.position] as const] : [],
    );
    if (moves.length > 0) setPlaces(new Map(moves));
  }

  async function drop(moved: CanvasNode[]) {
    const edits: Edit[] = moved.map(({ id, position }) => move(id, position));
    const [wire] = onto ? partsOf(onto) : [];
    if (wire && moved[0]) edits.push({ type: "splice_node", wire, name: moved[0].id });
    await editDrawing(outline, ...edits).finally(() => setPlaces(AT_REST));
  }

  return { places, onto, follow, drop };
}
