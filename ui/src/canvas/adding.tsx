// Adding nodes and notes.
import { GitBranch } from "lucide-react";
import { commands, type Edit, type Kind, type Outline, type Position } from "../bindings";
import { type Choice, showPicker } from "../controls/picker";
import { edit, inCurrentFile } from "../editor/store";
import { useWorkspace } from "../workspace/store";
import { askToConnect, convert, editInPlace, type Joint, joining, usualJoint } from "./connecting";
import { editDrawing } from "./editing";
import { KindIcon } from "./KindIcon";
import { freePlace, placeAfter, roomOn } from "./layout";
import { SEARCH_WORDS } from "./searchWords";
import { partsOf, type Wire, wireId, wiresOf } from "./wires";

const FAMILIES: Record<Kind["family"], string> = {
  model: "Models and agents",
  data: "Data",
  flow: "Flow",
  human: "People",
  io: "Other systems",
};

const firstSentence = (text: string) => text.replace(/\.\s[\s\S]*/, ".");

/** A branch is no node, but the palette is where people look for it. */
const branching = (pick: () => void): Choice => ({
  name: "branch",
  group: FAMILIES.flow,
  detail: "Goes on only if a condition holds.",
  about: "Puts a condition on a wire. Further wires from the same node become its other cases.",
  words: SEARCH_WORDS.branch,
  icon: (
    <span className="kind-icon" data-tone="flow">
      <GitBranch />
    </span>
  ),
  pick,
});

/** The palette. After a node, the kinds that can take its output come first. */
async function chooseKind(
  title: string,
  add: (kind: string) => unknown,
  after?: string,
  branch?: () => void,
) {
  const fits = after && (await inCurrentFile((file) => commands.wireFits(file, after, "output")));
  const misfits = new Set((fits ? fits.kinds : []).flatMap((k) => (k.fit === "no" ? k.name : [])));
  const { kinds } = useWorkspace.getState();
  const choice = (group: string, { name, description }: Kind): Choice => ({
    name,
    group,
    detail: firstSentence(description).replaceAll("`", ""),
    about: description,
    words: SEARCH_WORDS[name],
    icon: <KindIcon kind={name} />,
    pick: () => add(name),
  });
  const fitting = Object.entries(FAMILIES).flatMap(([family, group]) =>
    kinds
      .filter((kind) => kind.family === family && !misfits.has(kind.name))
      .map((kind) => choice(group, kind))
      .concat(family === "flow" && branch ? branching(branch) : []),
  );
  const others = kinds
    .filter(({ name }) => misfits.has(name))
    .map((kind) => choice(`Cannot take the output of ${after} as it is`, kind));
  showPicker(title, [...fitting, ...others]);
}

export function addNode(outline: Outline, near: Position) {
  const position = freePlace(outline, near);
  return chooseKind("Add a node", (kind) =>
    editDrawing(outline, { type: "add_node", kind, name: null, position, config: null }),
  );
}

export function insertOn(outline: Outline, on: Wire) {
  const { position, moves } = roomOn(outline, on);
  const [wire] = partsOf(on);
  const insert = (kind: string) =>
    wire && editDrawing(outline, ...moves, { type: "insert_node", wire, kind, position });
  const title = `Insert a node between ${on.source} and ${on.target}`;
  if (on.onError) return chooseKind(title, insert);
  const branch = on.arms.length > 0 ? undefined : () => convert(outline, on, "case");
  return chooseKind(title, insert, on.source, branch);
}

/** Adds a node that `from` leads to. After the last node of a graph, it goes before `end`. */
export function addAfter(outline: Outline, from: string, chosen?: Joint, near?: Position) {
  const [only, ...others] = wiresOf(outline).filter((w) => w.source === from && !w.onError);
  if (!chosen && !near && only?.edge && only.target === "end" && others.length === 0) {
    return insertOn(outline, only);
  }
  const joint = chosen ?? usualJoint(outline, from);
  const position = near ? freePlace(outline, near) : placeAfter(outline, from);
  async function add(kind: string) {
    if (!position) return;
    const adding: Edit = {
      type: "add_connected",
      kind,
      position,
      from,
      to: null,
      on_error: joint === "error",
    };
    const [to] = (await editDrawing(outline, adding)).outcome.nodes;
    if (!to || joint !== "case") return;
    await edit(joining(from, to, joint));
    editInPlace({ wire: wireId(from, to) });
  }
  const title = `Add a node after ${from}`;
  if (joint === "error") return chooseKind(title, add);
  return chooseKind(title, add, from, () => askToConnect(outline, from, "case"));
}

export async function addNote(outline: Outline, near: Position) {
  const position = freePlace(outline, near);
  const { outcome } = await editDrawing(outline, { type: "add_note", text: "", position });
  editInPlace({ note: outcome.notes[0] });
}
