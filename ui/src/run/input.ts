import { create } from "zustand";
import type { Outline } from "../bindings";
import { type Json, parseJson } from "../json/json";

/** What has been typed into each graph's run form, by file. */
export const useInputs = create<Record<string, { value: Json | undefined }>>(() => ({}));

/** The form's value, which starts as the graph's first sample. */
export function inputOf(typed: { value: Json | undefined } | undefined, outline: Outline) {
  const sample = outline.samples[0];
  return typed ? typed.value : sample && parseJson(sample.input);
}
