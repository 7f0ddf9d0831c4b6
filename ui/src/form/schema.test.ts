import { expect, test } from "vitest";
import type { JsonObject } from "../json/json";
import { shapeOf } from "./schema";

const root = { $defs: { Level: { enum: ["low", "high"] }, Loop: { $ref: "#/$defs/Loop" } } };

test.each<[JsonObject, object]>([
  [{ type: ["integer", "null"] }, { is: "number" }],
  [{ anyOf: [{ $ref: "#/$defs/Level" }, { type: "null" }] }, { options: ["low", "high"] }],
  [{ oneOf: [{ const: "a" }, { const: "b" }] }, { options: ["a", "b"] }],
  [{ type: "object", additionalProperties: { type: "string" } }, { is: "map" }],
  [{ anyOf: [{ type: "string" }, { type: "integer" }] }, { is: "json" }],
  [
    { oneOf: ["a", "b"].map((name) => ({ properties: { id: {}, by: { const: name } } })) },
    { is: "union", tag: "by" },
  ],
  [{ $ref: "#/$defs/Loop" }, { is: "json" }],
])("%j gets the control %j", (schema, shape) => {
  expect(shapeOf(schema, root)).toMatchObject(shape);
});
