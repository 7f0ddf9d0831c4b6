import { expect, test } from "vitest";
import { type JsonObject, toJson } from "../json/json";
import {
  asSort,
  CHOICE,
  inFields,
  LIST,
  MAP,
  nth,
  OTHER,
  RECORD,
  SCALARS,
  sortOf,
  UNION,
  underNull,
  withNull,
  withoutNull,
} from "./definition";

const written = (schema: JsonObject) => JSON.parse(toJson(schema));

test("whatever a type was, it reads back as the sort chosen for it, nullable or not", () => {
  const sorts = [...SCALARS, RECORD, LIST, MAP, CHOICE, UNION, "Order"];
  for (const [from, to] of sorts.flatMap((a) => sorts.map((b) => [a, b]))) {
    for (const nullable of [false, true]) {
      const before = withNull(asSort(from, { description: "Kept" }), nullable);
      const after = withoutNull(written(underNull((inner) => asSort(to, inner))(before)));
      expect([sortOf(after.inner), after.nullable, after.inner.description]).toEqual([
        to,
        nullable,
        "Kept",
      ]);
    }
  }
});

test("changing one field keeps the keywords that the editor does not show", () => {
  const properties = { id: { type: "string", format: "uuid" }, note: { type: ["string", "null"] } };
  const record = { type: "object", properties, required: ["id"], minProperties: 1 };
  const changed = inFields(nth(1, (field) => ({ ...field, required: true })))(record);
  expect(changed).toEqual({ ...record, required: ["id", "note"] });
});

test("a schema that the editor cannot show is left to be edited as JSON", () => {
  const odd = [
    { allOf: [] },
    { enum: [1, 2] },
    { anyOf: [{ type: "string" }, { type: "integer" }] },
  ];
  expect(odd.map(sortOf)).toEqual([OTHER, OTHER, OTHER]);
});
