// The edits of what is selected, whether by pointer, key or command.
import { commands, type Edit, type Outline, type Position } from "../bindings";
import { showDialog } from "../controls/dialog";
import { NameDialog } from "../controls/NameDialog";
import { type Choice, showPicker } from "../controls/picker";
import { moveBreakpoints } from "../debugger/breakpoints";
import { change, edit, editLatest, rename } from "../editor/store";
import { useFocus } from "../shell/focus";
import { select } from "../shell/navigation";
import { bypassing, removing } from "./connecting";
import { KindIcon } from "./KindIcon";
import { holdStill } from "./layout";
import { boxOf, move, selectedIds, selectionIn } from "./selection";

export const editDrawing = (outline: Outline, ...edits: Edit[]) =>
  edit(...holdStill(outline), ...edits);

type Picked = (name: string) => void;

export function nodeChoices(outline: Outline, pick: Picked, terminal = "end"): Choice[] {
  const { label } = terminal === "end" ? outline.output : outline.input;
  const last = { name: terminal, kind: terminal, summary: label, description: null };
  return [...outline.nodes, last].map(({ name, kind, summary, description }) => ({
    name,
    detail: description ?? summary,
    icon: <KindIcon kind={kind} />,
    pick: () => pick(name),
  }));
}

export function pickNode(title: string, outline: Outline, pick: Picked, terminal?: string) {
  showPicker(title, nodeChoices(outline, pick, terminal));
}

export function askToRename(name: string) {
  async function apply(to: string) {
    if (to === name) return;
    await rename({ type: "node", name, to });
    moveBreakpoints(name, to);
    select([to]);
  }
  showDialog(<NameDialog title={`Rename ${name}`} verb="Rename" initial={name} apply={apply} />);
}

export function askToExtract(nodes: string[]) {
  async function apply(name: string) {
    await change((file) => commands.extractSubgraph(file, nodes, name));
  }
  showDialog(<NameDialog title="Extract into a subgraph" verb="Extract" apply={apply} />);
}

export async function deleteSelection(outline: Outline) {
  const { nodes, notes, wires } = selectionIn(outline);
  const [only] = nodes.length === 1 && wires.length === 0 ? nodes : [];
  const edits = [
    ...(only ? bypassing(outline, only) : []),
    ...wires.flatMap(removing),
    ...notes.map((id): Edit => ({ type: "delete_note", id })),
    ...nodes.map((name): Edit => ({ type: "delete_node", name })),
  ];
  if (edits.length === 0) return;
  await editDrawing(outline, ...edits);
  select([]);
}

export function duplicateSelection(outline: Outline) {
  const { nodes, notes } = selectionIn(outline);
  return editDrawing(outline, { type: "duplicate", selection: { nodes, notes } });
}

export function nudgeSelection(by: Position) {
  const ids = selectedIds(useFocus.getState());
  const moves = (outline: Outline) => [
    ...holdStill(outline),
    ...ids.flatMap((id) => {
      const box = boxOf(outline, id);
      return box ? move(id, { x: box.x + by.x, y: box.y + by.y }) : [];
    }),
  ];
  if (ids.length > 0) editLatest(moves, true);
}
