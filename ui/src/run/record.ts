import type { EffectView, RunHead, RunUpdate, Span, Step } from "../bindings";

export type RunRecord = {
  head: RunHead | null;
  spans: Span[];
  steps: Step[];
  effects: EffectView[];
  /** What each span has streamed so far. */
  texts: Record<number, string>;
};

export const NO_RECORD: RunRecord = { head: null, spans: [], steps: [], effects: [], texts: {} };

/** Parts that an update leaves alone keep their identity, so their views are not redrawn. */
export function applyUpdate(record: RunRecord, update: RunUpdate): RunRecord {
  const texts = update.text.length > 0 ? { ...record.texts } : record.texts;
  for (const { span, text } of update.text) texts[span] = (texts[span] ?? "") + text;
  const sameHead = JSON.stringify(record.head) === JSON.stringify(update.head);
  return {
    head: sameHead ? record.head : update.head,
    spans: upsert(record.spans, update.spans),
    steps: upsert(record.steps, update.steps),
    effects: upsert(record.effects, update.effects),
    texts,
  };
}

function upsert<T extends { id: number }>(items: T[], changed: T[]): T[] {
  if (changed.length === 0) return items;
  const next = [...items];
  for (const item of changed) next[item.id] = item;
  return next;
}
