// Finds an agent's or a tool's own text in its file, and the form for it.
import type { Outline } from "../bindings";
import { resolve } from "../form/schema";
import { asObject, type Json, type JsonObject, parseJson } from "../json/json";
import { useWorkspace } from "../workspace/store";

/** The record at a place such as nodes, assess, tools, 0. */
export function writtenAt(outline: Outline, [, name, ...steps]: string[]): JsonObject {
  const config = outline.nodes.find((node) => node.name === name)?.config ?? "{}";
  const down = (at: Json | undefined, step: string) =>
    Array.isArray(at) ? at[Number(step)] : asObject(at)[step];
  return asObject(steps.reduce(down, parseJson(config)));
}

export function kindSchema(kind: string): JsonObject {
  const known = useWorkspace.getState().kinds.find(({ name }) => name === kind);
  return asObject(parseJson(known?.schema ?? "{}"));
}

/** The form of one entry in a kind's `tools` or `agents`; empty if it has no such list. */
export function entrySchema(kind: string, list: string): JsonObject {
  const root = kindSchema(kind);
  return resolve(asObject(resolve(asObject(asObject(root.properties)[list]), root).items), root);
}
