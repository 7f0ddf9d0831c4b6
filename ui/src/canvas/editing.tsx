// The edits that start on the canvas, whether by pointer, key or command.
import type { Edit, Outline, OutlineNode, Position } from "../bindings";
import { showDialog } from "../controls/dialog";
import { NameDialog } from "../controls/NameDialog";
import { showPicker } from "../controls/picker";
import { moveBreakpoints } from "../debugger/breakpoints";
import { edit } from "../editor/store";
import { useFocus } from "../shell/focus";
import { select } from "../shell/navigation";
import { useWorkspace } from "../workspace/store";
import { KindIcon } from "./KindIcon";
import { boxesOf, freePlace, holdStill, isTerminal } from "./layout";
import { wiresOf } from "./wires";

export const editDrawing = (outline: Outline, ...edits: Edit[]) =>
  edit(...holdStill(outline), ...edits);

async function addNode(outline: Outline, kind: string, near: Position, config: string | null) {
  const position = freePlace(outline, near);
  const view = await editDrawing(outline, { type: "add_node", kind, name: null, position, config });
  const name = view.outline?.nodes.at(-1)?.name;
  if (name) select([name]);
  return name;
}

/** An ordinary edge, or one that is taken when its source fails. */
export type Joint = "connect" | "connect_error";

export function askToConnect(outline: Outline, from: string, type: Joint) {
  const title = type === "connect" ? `Connect ${from} to` : `When ${from} fails, go to`;
  pickNode(title, outline, (to) => editDrawing(outline, { type, from, to }));
}

/** Asks for a kind and adds a node of it, wired from `from` if that is given. */
export function chooseNode(
  outline: Outline,
  near: Position,
  from?: string,
  type: Joint = "connect",
) {
  const choices = useWorkspace.getState().kinds.map(({ name, description }) => ({
    name,
    detail: description.replaceAll("`", ""),
    icon: <KindIcon kind={name} />,
    async pick() {
      const to = await addNode(outline, name, near, null);
      if (from && to) await edit({ type, from, to });
    },
  }));
  showPicker("Add a node", choices);
}

export function duplicateNode(outline: Outline, { name, kind, config }: OutlineNode) {
  return addNode(outline, kind, boxesOf(outline).get(name) ?? { x: 0, y: 0 }, config);
}

export function pickNode(title: string, outline: Outline, pick: (name: string) => void) {
  const end = { name: "end", kind: "end", summary: outline.output.label };
  const choices = [...outline.nodes, end].map(({ name, kind, summary }) => ({
    name,
    detail: summary,
    icon: <KindIcon kind={kind} />,
    pick: () => pick(name),
  }));
  showPicker(title, choices);
}

export function askToRename(name: string) {
  async function apply(to: string) {
    await edit({ type: "rename_node", name, to });
    moveBreakpoints(name, to);
    select([to]);
  }
  showDialog(<NameDialog title={`Rename ${name}`} verb="Rename" initial={name} apply={apply} />);
}

export async function deleteSelection(outline: Outline) {
  const { nodes, wires } = useFocus.getState();
  const edits = [
    ...wiresOf(outline)
      .filter(({ id }) => wires.includes(id))
      .map(
        ({ source, target, onError }): Edit => ({
          type: onError ? "disconnect_error" : "disconnect",
          from: source,
          to: target,
        }),
      ),
    ...nodes
      .filter((name) => !isTerminal(name))
      .map((name): Edit => ({ type: "delete_node", name })),
  ];
  if (edits.length === 0) return;
  await editDrawing(outline, ...edits);
  select([]);
}
