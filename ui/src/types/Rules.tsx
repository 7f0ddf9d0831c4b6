import { Properties } from "../form/SchemaField";
import { propertiesOf } from "../form/schema";
import { asText, type JsonObject } from "../json/json";
import type { EditorProps } from "./TypeEditor";

const TEXT = { type: "string" };
const COUNT = { type: "integer" };
const RANGE = { minimum: { type: "number" }, maximum: { type: "number" } };

const LIMITS: Record<string, JsonObject> = {
  string: { minLength: COUNT, maxLength: COUNT, pattern: TEXT },
  integer: RANGE,
  number: RANGE,
  array: { minItems: COUNT, maxItems: COUNT },
};

/** A type's description, which forms and models are shown, and the limits on its values. */
export function Rules({ schema, update }: EditorProps) {
  const limits = schema.enum ? {} : LIMITS[asText(schema.type) ?? ""];
  return (
    <div className="type-rules">
      <Properties
        properties={propertiesOf({ properties: { description: TEXT, ...limits } })}
        value={schema}
        onChange={(keyword, value) => update((now) => ({ ...now, [keyword]: value }))}
      />
    </div>
  );
}
