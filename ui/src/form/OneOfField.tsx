import { useState } from "react";
import { Segmented } from "../controls/Select";
import { asList, asObject } from "../json/json";
import { FoldingProperties } from "./FoldingProperties";
import type { FieldProps } from "./SchemaField";
import { type Property, propertiesOf } from "./schema";

/** A record with exactly one of the fields in `x-one-of`, which decides what others it has. */
export function OneOfField({ label, schema, value, onChange }: FieldProps) {
  const forms = asList(schema["x-one-of"]).map(String);
  const record = asObject(value);
  const [chosen, setChosen] = useState(forms[0] ?? "");
  const form = forms.find((name) => record[name] !== undefined) ?? chosen;

  function belongs({ name, schema: inner }: Property, to: string) {
    return forms.includes(name) ? name === to : asList(inner["x-for"] ?? forms).includes(to);
  }
  const all = propertiesOf(schema);
  function choose(next = form) {
    setChosen(next);
    const strangers = all.filter((one) => !belongs(one, next) && record[one.name] !== undefined);
    if (strangers.length === 0) return;
    onChange({ ...record, ...Object.fromEntries(strangers.map(({ name }) => [name, undefined])) });
  }

  // A field that is set stays in view even where it does not belong, so that it can be cleared.
  const properties = all
    .filter((one) => belongs(one, form) || record[one.name] !== undefined)
    .map((one) => ({ ...one, required: one.required || one.name === form }));
  return (
    <div className="stack one-of">
      <Segmented label={`${label} form`} options={forms} value={form} onChange={choose} />
      <FoldingProperties
        properties={properties}
        value={record}
        onChange={(name, inner) => onChange({ ...record, [name]: inner })}
      />
    </div>
  );
}
