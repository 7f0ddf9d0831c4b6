import { GitBranch, MoveRight, StickyNote } from "lucide-react";
import type { Outline } from "../bindings";
import { type Choice, showPicker } from "../controls/picker";
import { select } from "../shell/navigation";
import { nodeChoices } from "./editing";
import { type Wire, wiresOf } from "./wires";

function wireChoice({ id, source, target, arms, onError }: Wire): Choice {
  const Icon = arms.length > 0 ? GitBranch : MoveRight;
  return {
    name: `${source} → ${target}${onError ? " on error" : ""}`,
    detail: arms.map(({ when }) => when ?? "else").join(", "),
    icon: <Icon className="faint" />,
    pick: () => select([], [id]),
  };
}

/** Searches the names and settings of nodes, the conditions of branches, and notes. */
export function findInGraph(outline: Outline) {
  const nodes = nodeChoices(outline, (name) => select([name])).map((choice, index) => {
    const node = outline.nodes[index];
    return { ...choice, content: node && `${node.kind} ${node.config}` };
  });
  const arms = wiresOf(outline).filter((wire) => wire.arms.length > 0);
  const notes = outline.notes.map(({ id, text }) => ({
    name: `Note ${id}`,
    detail: text,
    icon: <StickyNote className="faint" />,
    pick: () => select([], [], [id]),
  }));
  showPicker("Find in this graph", [...nodes, ...arms.map(wireChoice), ...notes]);
}

/** The keyboard's way to a wire: those of one node, or all of them. */
export function pickWire(outline: Outline, node?: string) {
  const wires = wiresOf(outline).filter(
    (wire) => !node || [wire.source, wire.target].includes(node),
  );
  showPicker("Select a wire", wires.map(wireChoice));
}
