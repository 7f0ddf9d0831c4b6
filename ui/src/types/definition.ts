// Reads and rewrites a type's JSON Schema, leaving alone the keywords that the editor does not show.
import { alternatives, optionsOf, type Property, propertiesOf, taggedUnion } from "../form/schema";
import { asList, asObject, asText, isObject, type JsonObject } from "../json/json";

/** A change to a schema. It is applied to the latest version, which the form may not show yet. */
export type Update = (schema: JsonObject) => JsonObject;

export const SCALARS = ["string", "integer", "number", "boolean", "any"];
// Each has a space, so none can be a type's name.
export const RECORD = "a record";
export const LIST = "list of";
export const MAP = "map of";
export const CHOICE = "one of";
export const UNION = "a tagged union";
export const OTHER = "JSON Schema";

/** What a new choice holds, since it cannot be empty. */
export const PLACEHOLDER = "first";

const REFERENCE = "#/types/";
const STRING = { type: "string" };

/** A schema apart from whether null will do. */
export function withoutNull(schema: JsonObject): { inner: JsonObject; nullable: boolean } {
  const { anyOf, oneOf, ...rest } = schema;
  const options = alternatives(schema);
  const others = options.filter(({ type }) => type !== "null");
  if (others.length < options.length) {
    const inner = others.length === 1 ? others[0] : { [anyOf ? "anyOf" : "oneOf"]: others };
    return { inner: { ...inner, ...rest }, nullable: true };
  }
  const types = asList(schema.type).filter((type) => type !== "null");
  if (types.length !== 1 || asList(schema.type).length !== 2)
    return { inner: schema, nullable: false };
  const values = schema.enum && asList(schema.enum).filter((value) => value !== null);
  return { inner: { ...schema, type: types[0], enum: values }, nullable: true };
}

export function withNull(inner: JsonObject, nullable: boolean): JsonObject {
  const { description, ...rest } = inner;
  return nullable ? { anyOf: [rest, { type: "null" }], description } : inner;
}

/** Changes a schema, keeping whether null will do. */
export const underNull =
  (update: Update): Update =>
  (schema) => {
    const { inner, nullable } = withoutNull(schema);
    return withNull(update(inner), nullable);
  };

export const inPart =
  (key: string, update: Update): Update =>
  (schema) => ({ ...schema, [key]: update(asObject(schema[key])) });

export function tagOf(schema: JsonObject): string | undefined {
  const shape = taggedUnion(alternatives(schema));
  return shape?.is === "union" ? shape.tag : undefined;
}

/** A scalar, a named type, or one of the constants above. */
export function sortOf(schema: JsonObject): string {
  const [type, reference] = [asText(schema.type), asText(schema.$ref)];
  if (reference) return reference.startsWith(REFERENCE) ? reference.slice(REFERENCE.length) : OTHER;
  if (alternatives(schema).length > 0) return tagOf(schema) ? UNION : OTHER;
  if (schema.enum)
    return asList(schema.enum).every((one) => typeof one === "string") ? CHOICE : OTHER;
  if (isObject(schema.properties)) return RECORD;
  if (type === "object") return MAP;
  if (type === "array") return LIST;
  if (type && SCALARS.includes(type)) return type;
  const says = Object.keys(schema).some(
    (key) => key !== "description" && schema[key] !== undefined,
  );
  return says ? OTHER : "any";
}

/** Where a list or a map keeps the schema of what it holds. */
export const heldBy = (sort: string) =>
  sort === LIST ? "items" : sort === MAP ? "additionalProperties" : undefined;

export const variant = (tag: string, name: string): JsonObject => ({
  type: "object",
  properties: { [tag]: { const: name } },
  required: [tag],
});

export const variantName = (schema: JsonObject, tag: string) =>
  asText(optionsOf(asObject(asObject(schema.properties)[tag]))[0]) ?? "";

/** A schema of another sort. Made a list or a map, it becomes what that holds. */
export function asSort(sort: string, { description, ...before }: JsonObject): JsonObject {
  const part = heldBy(sortOf(before));
  const held = part ? (before[part] ?? STRING) : before;
  const made = new Map<string, JsonObject>([
    ["any", {}],
    [RECORD, { type: "object", properties: {} }],
    [LIST, { type: "array", items: held }],
    [MAP, { type: "object", additionalProperties: held }],
    [CHOICE, { type: "string", enum: [PLACEHOLDER] }],
    [UNION, { oneOf: [variant("kind", "first"), variant("kind", "second")] }],
  ]).get(sort);
  const plain = SCALARS.includes(sort) ? { type: sort } : { $ref: REFERENCE + sort };
  return { ...(made ?? plain), description };
}

/** Changes a record's list of fields. */
export const inFields =
  (change: (fields: Property[]) => Property[]): Update =>
  (schema) => {
    const fields = change(propertiesOf(schema));
    const names = fields.map(({ name }) => name);
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    if (twice !== undefined) throw new Error(`There is already a field \`${twice}\`.`);
    const required = fields.filter((field) => field.required).map(({ name }) => name);
    return {
      ...schema,
      properties: Object.fromEntries(fields.map((field) => [field.name, field.schema])),
      required: required.length > 0 ? required : undefined,
    };
  };

export const inVariants =
  (change: (variants: JsonObject[]) => JsonObject[]): Update =>
  (schema) => ({ ...schema, [schema.anyOf ? "anyOf" : "oneOf"]: change(alternatives(schema)) });

/** Changes the item at an index of a list. */
export const nth =
  <T>(index: number, change: (item: T) => T) =>
  (items: T[]) =>
    items.map((item, at) => (at === index ? change(item) : item));
