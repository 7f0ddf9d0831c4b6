import type { Edit, Outline, Position } from "../bindings";
import { type Focus, useFocus } from "../shell/focus";
import { select } from "../shell/navigation";
import { boxesOf, isTerminal, moveTo, noteBoxesOf, whole } from "./layout";
import { NOTE_PREFIX } from "./scene";
import { wiresOf } from "./wires";

/** The selected cards and notes, by their ids on the canvas. */
export const selectedIds = ({ nodes, notes }: Pick<Focus, "nodes" | "notes">) => [
  ...nodes,
  ...notes.map((id) => NOTE_PREFIX + id),
];

const noteIn = (id: string) =>
  id.startsWith(NOTE_PREFIX) ? id.slice(NOTE_PREFIX.length) : undefined;

export function selectIds(ids: string[]) {
  const nodes = ids.filter((id) => noteIn(id) === undefined);
  select(
    nodes,
    [],
    ids.flatMap((id) => noteIn(id) ?? []),
  );
}

/** What is selected and can be copied or deleted. An undo may have removed some of the rest. */
export function selectionIn(outline: Outline, { nodes, notes, wires } = useFocus.getState()) {
  return {
    nodes: nodes.filter((name) => !isTerminal(name) && boxesOf(outline).has(name)),
    notes: notes.filter((id) => noteBoxesOf(outline).has(id)),
    wires: wires.length > 0 ? wiresOf(outline).filter(({ id }) => wires.includes(id)) : [],
  };
}

export function boxOf(outline: Outline, id: string) {
  const note = noteIn(id);
  return note === undefined ? boxesOf(outline).get(id) : noteBoxesOf(outline).get(note);
}

export function move(id: string, position: Position): Edit {
  const note = noteIn(id);
  return note === undefined
    ? moveTo(id, position)
    : { type: "move_note", id: note, position: whole(position) };
}

export const focusCanvas = () => document.querySelector<HTMLElement>(".react-flow")?.focus();
