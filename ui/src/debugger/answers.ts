import { create } from "zustand";
import type { InterruptView } from "../bindings";
import { type Json, parseJson } from "../json/json";

/** What has been typed into each answer form. */
export const useAnswers = create<Record<string, { value: Json | undefined }>>(() => ({}));

/** A draft belongs to the question as it was shown, and is not carried over to another. */
export const draftKey = (run: string, { id, info }: InterruptView) => `${run} ${id} ${info}`;

export function answerOf(typed: { value: Json | undefined } | undefined, interrupt: InterruptView) {
  if (typed) return typed.value;
  return interrupt.default === null ? undefined : parseJson(interrupt.default);
}
