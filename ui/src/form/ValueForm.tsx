import { Braces } from "lucide-react";
import { useMemo, useState } from "react";
import { IconButton } from "../controls/Button";
import { Section } from "../controls/Section";
import { asObject, isObject, type Json, parseJson, toJson } from "../json/json";
import { JsonField } from "./JsonField";
import { FormScope, Properties, SchemaField } from "./SchemaField";
import { resolve, shapeOf } from "./schema";

type Props = {
  title: string;
  schema: string;
  value: Json | undefined;
  onChange: (value: Json | undefined) => void;
};

/** A whole value as a form made from its type, or as raw JSON. */
export function ValueForm({ title, schema, value, onChange }: Props) {
  const scope = useMemo(() => ({ root: asObject(parseJson(schema)) }), [schema]);
  const [raw, setRaw] = useState(false);
  const shape = shapeOf(scope.root, scope.root);
  const field = { label: title, value, onChange };

  function body() {
    if (raw) return <JsonField {...field} />;
    if (shape.is !== "record" || !(value === undefined || isObject(value))) {
      return <SchemaField {...field} required schema={scope.root} />;
    }
    return (
      <Properties
        properties={shape.properties}
        value={value ?? {}}
        onChange={(name, inner) => onChange({ ...value, [name]: inner })}
      />
    );
  }

  return (
    <Section
      title={title}
      actions={
        <IconButton
          icon={Braces}
          label="Raw JSON"
          aria-pressed={raw}
          onClick={() => setRaw(!raw)}
        />
      }
    >
      <FormScope value={scope}>{body()}</FormScope>
    </Section>
  );
}

/** The JSON to send for a form. An untouched record is empty; any other untouched value is null. */
export function formJson(schema: string, value: Json | undefined): string {
  if (value !== undefined) return toJson(value);
  const root = asObject(parseJson(schema));
  return resolve(root, root).type === "object" ? "{}" : "null";
}
