import { Segmented } from "../controls/Select";
import { FormScope, Properties } from "../form/SchemaField";
import { type Property, propertiesOf, resolve, shapeOf } from "../form/schema";
import { asText, isObject, type Json, type JsonObject } from "../json/json";

/** The actions that Rust offers: what to call each, and what it leads to. */
const ACTIONS: Record<string, [string, string]> = {
  approve: ["Approve", "The tool is called with these arguments."],
  edit: ["Edit", "The tool is called with your arguments instead."],
  reject: ["Reject", "The tool is not called, and the model is told so."],
  accept: ["Accept", "The server gets what you fill in."],
  decline: ["Decline", "The server is told that you said no."],
  cancel: ["Dismiss", "The server is told that you gave no answer."],
  send: ["Send", "The request is sent, even if it has already taken effect."],
  supply: ["Supply a result", "Nothing is sent. The run goes on with this result."],
  reuse: ["Reuse", "Nothing is sent. The run goes on with the earlier result."],
};

/** The fields of each alternative, if an answer is one of those actions; else there are none. */
export function decisionsIn(schema: JsonObject): Map<string, Property[]> {
  const shape = shapeOf(schema, schema);
  if (shape.is !== "union" || shape.tag !== "action") return new Map();
  const known = [...shape.variants.keys()].every((action) => Object.hasOwn(ACTIONS, action));
  return known ? shape.variants : new Map();
}

function defaultsOf(schema: JsonObject): JsonObject {
  return Object.fromEntries(propertiesOf(schema).map((one) => [one.name, one.schema.default]));
}

type Props = {
  schema: JsonObject;
  info: JsonObject;
  value: JsonObject;
  onChange(value: Json): void;
};

/** Nothing is chosen at first, so that no decision is made by a stray click. */
export function DecisionForm({ schema, info, value, onChange }: Props) {
  const decisions = decisionsIn(schema);
  const action = asText(value.action) ?? "";
  const fieldsOf = (chosen: string) =>
    (decisions.get(chosen) ?? []).filter(({ name }) => name !== "reason" || chosen === "reject");

  function choose(label?: string) {
    const next = [...decisions.keys()].find((one) => ACTIONS[one]?.[0] === label);
    if (!next || next === action) return;
    const start = fieldsOf(next).map((field) => {
      const form = resolve(field.schema, schema);
      if (field.name === "arguments") return [field.name, info.arguments];
      return [field.name, isObject(form.properties) ? defaultsOf(form) : undefined];
    });
    onChange({ action: next, ...Object.fromEntries(start) });
  }

  return (
    <div className="stack">
      <div className="stack tight">
        <Segmented
          label="Decision"
          options={[...decisions.keys()].map((one) => ACTIONS[one]?.[0] ?? one)}
          value={ACTIONS[action]?.[0]}
          onChange={choose}
        />
        {action && <p className="faint small">{ACTIONS[action]?.[1]}</p>}
      </div>
      {fieldsOf(action).length > 0 && (
        <FormScope key={action} value={{ root: schema }}>
          <Properties
            properties={fieldsOf(action)}
            value={value}
            onChange={(name, inner) => onChange({ ...value, [name]: inner })}
          />
        </FormScope>
      )}
    </div>
  );
}
