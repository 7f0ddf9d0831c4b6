// Reads a JSON Schema to choose a control. Whether a value is valid is for Rust to say.
import { asList, asObject, asText, isObject, type Json, type JsonObject } from "../json/json";

export type Property = { name: string; schema: JsonObject; required: boolean };

export type Shape =
  | { is: "text"; editor?: string }
  | { is: "number" }
  | { is: "choice"; options: Json[] }
  | { is: "record"; properties: Property[] }
  | { is: "union"; tag: string; variants: Map<string, Property[]> }
  | { is: "list"; item: JsonObject }
  | { is: "map"; value: JsonObject }
  | { is: "json" };

export const alternatives = (schema: JsonObject) =>
  asList(schema.anyOf ?? schema.oneOf).map(asObject);

function targetOf(reference: string, root: JsonObject): JsonObject {
  const steps = reference.split("/").slice(1);
  return steps.reduce((at, step) => asObject(at[decodeURIComponent(step)]), root);
}

/** Follows references and looks through "this or null". */
export function resolve(schema: JsonObject, root: JsonObject, depth = 0): JsonObject {
  if (depth > 16) return {};
  const { $ref, ...rest } = schema;
  if (typeof $ref === "string") {
    return { ...resolve(targetOf($ref, root), root, depth + 1), ...rest };
  }
  const [only, ...others] = alternatives(schema).filter((option) => option.type !== "null");
  if (!only || others.length > 0) return schema;
  return { ...resolve(only, root, depth + 1), ...rest, anyOf: undefined, oneOf: undefined };
}

export function shapeOf(unresolved: JsonObject, root: JsonObject): Shape {
  const schema = resolve(unresolved, root);
  const union = taggedUnion(alternatives(schema).map((variant) => resolve(variant, root)));
  if (union) return union;
  const options = optionsOf(schema);
  if (options.length > 0) return { is: "choice", options };
  const editor = asText(schema["x-editor"]) ?? (schema["x-multiline"] ? "lines" : undefined);
  if (editor === "json") return { is: "json" };
  const types = [schema.type].flat().filter((type) => type !== "null");
  const type = types.length === 1 ? types[0] : undefined;
  if (type === "string" || editor) return { is: "text", editor };
  if (type === "integer" || type === "number") return { is: "number" };
  if (type === "boolean") return { is: "choice", options: [true, false] };
  if (type === "array" && isObject(schema.items)) return { is: "list", item: schema.items };
  if (isObject(schema.properties)) return { is: "record", properties: propertiesOf(schema) };
  if (type === "object" && schema.additionalProperties !== false) {
    return { is: "map", value: asObject(schema.additionalProperties) };
  }
  return { is: "json" };
}

/** Records told apart by a field that has one fixed text in each. */
export function taggedUnion(variants: JsonObject[]): Shape | undefined {
  const records = variants.filter(({ type }) => type !== "null").map(propertiesOf);
  for (const { name: tag } of records[0] ?? []) {
    const named = records.flatMap((properties): [string, Property[]][] => {
      const [text, ...others] = optionsOf(
        properties.find(({ name }) => name === tag)?.schema ?? {},
      );
      const rest = properties.filter(({ name }) => name !== tag);
      return typeof text === "string" && others.length === 0 ? [[text, rest]] : [];
    });
    const byTag = new Map(named);
    if (byTag.size === records.length) return { is: "union", tag, variants: byTag };
  }
  return undefined;
}

export function optionsOf(schema: JsonObject): Json[] {
  const listed = (one: JsonObject) => (one.const === undefined ? asList(one.enum) : [one.const]);
  const choices = alternatives(schema).filter((option) => option.type !== "null");
  const lists = (choices.length > 0 ? choices : [schema]).map(listed);
  return lists.every((list) => list.length > 0) ? lists.flat().filter((v) => v !== null) : [];
}

export function propertiesOf(schema: JsonObject): Property[] {
  const required = asList(schema.required);
  return Object.entries(asObject(schema.properties)).map(([name, inner]) => ({
    name,
    schema: asObject(inner),
    required: required.includes(name),
  }));
}

/** What a new list item or map entry starts as. */
export function blank(shape: Shape): Json {
  if (shape.is === "text") return "";
  if (shape.is === "number") return 0;
  if (shape.is === "list") return [];
  if (shape.is === "choice") return shape.options[0] ?? null;
  return shape.is === "json" ? null : {};
}

/** Whether a schema says in so many words that null will do. */
export function admitsNull(schema: JsonObject, root: JsonObject): boolean {
  const named = typeof schema.$ref === "string" ? targetOf(schema.$ref, root) : schema;
  return [named, ...alternatives(named)].some(({ type }) => [type].flat().includes("null"));
}

/** The least that a value of a schema holds: its required fields, each empty. */
export function starter(schema: JsonObject, root: JsonObject, depth = 0): Json {
  if (admitsNull(schema, root) || depth > 8) return null;
  const shape = shapeOf(schema, root);
  if (shape.is === "choice" && shape.options.includes(false)) return false;
  if (shape.is !== "record") return blank(shape);
  const needed = shape.properties.filter(({ required }) => required);
  return Object.fromEntries(needed.map((one) => [one.name, starter(one.schema, root, depth + 1)]));
}
