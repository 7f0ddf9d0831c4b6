// Choosing, entering, adding and removing an agent's tools and sub-agents.
import { create } from "zustand";
import type { Attached, Attachment, Problem } from "../bindings";
import { edit } from "../editor/store";
import { type JsonObject, toJson } from "../json/json";
import { focus, NOTHING_SELECTED, useFocus } from "../shell/focus";
import { goTo } from "../shell/navigation";
import { agentCrumb, toolCrumb } from "./inside";

/** The place in the file of the chosen part. It lasts as long as the selection that it was made with. */
const useChosen = create<{ field?: string; nodes?: string[] }>(() => ({}));

export const keyOf = (field: string[]) => JSON.stringify(field);

export function useChosenPart(): string | undefined {
  const { field, nodes } = useChosen();
  return useFocus((state) => state.nodes) === nodes ? field : undefined;
}

/** The problems at or below a place in a node, each with its field from there. */
export function problemsAt(problems: Problem[], [, node, ...steps]: string[]): Problem[] {
  const prefix = steps.map((step) => `${step}.`).join("");
  return problems.flatMap((problem) => {
    const field = `${problem.field ?? ""}.`;
    if (problem.node !== node || problem.edge || !field.startsWith(prefix)) return [];
    return { ...problem, field: field.slice(prefix.length, -1) };
  });
}

/** Shows a part's data if it has a span, unless the person is at work on settings. */
export function choosePart(field: string[], span?: number) {
  const nodes: string[] = [];
  useChosen.setState({ field: keyOf(field), nodes });
  focus(({ inspector }) =>
    span === undefined || inspector === "Settings"
      ? { ...NOTHING_SELECTED, nodes, inspector: "Settings" }
      : { ...NOTHING_SELECTED, nodes, span, inspector: "Data" },
  );
}

export async function enterPart(part: Attachment) {
  const { trail } = useFocus.getState();
  const outer = trail.at(-1);
  if (!outer) return;
  await goTo([...trail, part.file ? toolCrumb(outer, part) : agentCrumb(outer, part.path)]);
}

/** Appends an entry to one of an owner's lists, which has `length` entries, and chooses it. */
export async function addPart(owner: Attached, list: string, length: number, entry: JsonObject) {
  const path = [...owner.field, list, String(length)];
  const [where, value] = length === 0 ? [path.slice(0, -1), [entry]] : [path, entry];
  await edit({ type: "set_at", path: where, value: toJson(value) });
  choosePart(path);
}

export async function removePart({ field }: Attachment) {
  await edit({ type: "set_at", path: field, value: null });
  focus(NOTHING_SELECTED);
}
