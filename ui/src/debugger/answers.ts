import { create } from "zustand";
import type { Answer, InterruptView, RunHead } from "../bindings";
import { formJson } from "../form/ValueForm";
import { type Json, parseJson } from "../json/json";

/** What has been typed into each answer form. */
export const useAnswers = create<Record<string, { value: Json | undefined }>>(() => ({}));

/** A draft belongs to the question as it was shown, and is not carried over to another. */
export const draftKey = (run: string, { id, info }: InterruptView) => `${run} ${id} ${info}`;

export function answerOf(typed: { value: Json | undefined } | undefined, interrupt: InterruptView) {
  if (typed) return typed.value;
  return interrupt.default === null ? undefined : parseJson(interrupt.default);
}

export function answersTo(run: RunHead, ids: string[]): Answer[] {
  return run.interrupts
    .filter(({ id }) => ids.includes(id))
    .map((interrupt) => {
      const value = answerOf(useAnswers.getState()[draftKey(run.id, interrupt)], interrupt);
      return { id: interrupt.id, value: formJson(interrupt.schema ?? "{}", value) };
    });
}
