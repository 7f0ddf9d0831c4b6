import type { TurnView } from "../bindings";

/** Turns that an update leaves alone keep their identity, and so do their items. */
export function applyTurns(turns: TurnView[], changed: TurnView[]): TurnView[] {
  const byNumber = new Map(turns.map((turn) => [turn.number, turn]));
  for (const turn of changed) {
    const items = [...(byNumber.get(turn.number)?.items ?? [])];
    for (const item of turn.items) items[item.id] = item;
    byNumber.set(turn.number, { ...turn, items });
  }
  return [...byNumber.values()];
}

/** Whether the next message would leave this turn unfinished for good. */
export const isUnfinished = (turn: TurnView | undefined) =>
  turn?.status === "waiting" || turn?.status === "paused" || turn?.status === "crashed";
