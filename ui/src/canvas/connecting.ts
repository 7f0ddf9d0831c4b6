// Edits of wires: making them, moving their ends, and changing what sort they are.
import { create } from "zustand";
import type { Edit, Outline } from "../bindings";
import { select } from "../shell/navigation";
import { editDrawing, pickNode } from "./editing";
import { type Arm, partsOf, type Wire, wireId, wiresOf } from "./wires";

/** A plain edge, one that is taken when its source fails, or an arm of a branch. */
export type Joint = "edge" | "error" | "case" | "else";

/** The wire or the note whose text is being typed on the canvas. */
export const useInPlace = create<{ wire?: string; arm?: number; note?: string }>(() => ({}));
export const editInPlace = (what: ReturnType<typeof useInPlace.getState>) =>
  useInPlace.setState(what, true);

/** Another wire from a node that branches is most likely meant as another case. */
export const usualJoint = ({ branches }: Outline, node: string): Joint =>
  branches.some(({ from }) => from === node) ? "case" : "edge";

export function joining(from: string, to: string, joint: Joint): Edit {
  if (joint === "edge") return { type: "connect", from, to };
  if (joint === "error") return { type: "connect_error", from, to };
  return { type: "add_case", from, to, when: joint === "case" ? "true" : null };
}

/** Removes whatever a wire stands for. Edits that name its ends hold even when indexes shift. */
export function removing({ source: from, target: to, edge, arms, onError }: Wire): Edit[] {
  if (onError) return [{ type: "disconnect_error", from, to }];
  const disconnect: Edit = { type: "disconnect", from, to };
  return edge && arms.length > 0 ? [disconnect, disconnect] : [disconnect];
}

/** Edits that lead a node's wires past it, if it has one plain edge out and so one way to do that. */
export function bypassing(outline: Outline, name: string): Edit[] {
  const wires = wiresOf(outline);
  const [out, ...others] = wires.filter(({ source, onError }) => source === name && !onError);
  const isPlain = ({ edge }: Wire) => !edge || (edge.map.length === 0 && !edge.only);
  if (!out?.edge || out.arms.length + others.length > 0 || !isPlain(out)) return [];
  const to = out.target;
  const isNew = ({ source }: Wire) =>
    source !== to && !wires.some((one) => one.edge && one.id === wireId(source, to));
  return wires
    .filter((one) => one.target === name && !one.onError && isPlain(one) && isNew(one))
    .flatMap((one) =>
      partsOf(one).map((wire): Edit => ({ type: "reconnect", wire, from: one.source, to })),
    );
}

function show(from: string, to: string, joint: Joint) {
  const wire = wireId(from, to, joint === "error");
  select([], [wire]);
  if (joint === "case") editInPlace({ wire });
}

export async function connect(
  outline: Outline,
  from: string,
  to: string,
  joint = usualJoint(outline, from),
) {
  await editDrawing(outline, joining(from, to, joint));
  if (joint === "case") show(from, to, joint);
}

export function askToConnect(outline: Outline, from: string, joint = usualJoint(outline, from)) {
  const title = {
    edge: `Connect ${from} to`,
    error: `When ${from} fails, go to`,
    case: "A case that leads to",
    else: "If no case is true, go to",
  }[joint];
  pickNode(title, outline, (to) => connect(outline, from, to, joint));
}

export async function convert(outline: Outline, wire: Wire, joint: Joint) {
  const keepsMapping = (joint === "case" || joint === "else") && Boolean(wire.edge?.map.length);
  // Only in a workflow does an edge carry data beside the arm that decides whether its target runs.
  if (keepsMapping && outline.mode !== "workflow") {
    throw new Error(
      "A case cannot map fields. Put a `passthrough` on this wire, which moves the mapping behind it, and branch to that.",
    );
  }
  const removed = keepsMapping ? [] : removing(wire);
  await editDrawing(outline, ...removed, joining(wire.source, wire.target, joint));
  show(wire.source, wire.target, joint);
}

export async function reconnect(outline: Outline, moving: Wire, from: string, to: string) {
  if (from === moving.source && to === moving.target) return;
  // Last first, since an arm that leaves its branch shifts those after it.
  const parts = partsOf(moving).reverse();
  await editDrawing(outline, ...parts.map((wire): Edit => ({ type: "reconnect", wire, from, to })));
  select([], [wireId(from, to, moving.onError)]);
}

/** Gives an arm a condition. With none, or the word `else`, it becomes its branch's else. */
export async function setCondition(outline: Outline, to: string, arm: Arm, typed: string) {
  const branch = outline.branches[arm.branch];
  const when = ["", "else"].includes(typed.trim()) ? null : typed.trim();
  if (!branch || when === arm.when) return;
  if (when === null && branch.otherwise !== null) {
    throw new Error(`This branch already has an else, which leads to ${branch.otherwise}.`);
  }
  const cases = branch.cases.toSpliced(arm.index, 1, ...(when === null ? [] : [{ when, to }]));
  const otherwise = when === null ? to : arm.when === null ? null : branch.otherwise;
  const changed = { ...branch, cases, otherwise };
  await editDrawing(outline, { type: "set_branch", index: arm.branch, branch: changed });
}
