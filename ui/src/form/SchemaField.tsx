import { isNumber } from "lossless-json";
import { type ComponentType, createContext, type ReactNode, use } from "react";
import type { Language } from "../controls/CodeEditor";
import { Segmented, Select } from "../controls/Select";
import {
  asObject,
  asText,
  isObject,
  type Json,
  type JsonObject,
  Malformed,
  parseNumber,
  toJson,
} from "../json/json";
import { CodeField } from "../shell/later";
import { ListField, MapField, Optional } from "./collections";
import { Field } from "./Field";
import { At, FilePath } from "./FilePath";
import { JsonField } from "./JsonField";
import { OneOfField } from "./OneOfField";
import { admitsNull, type Property, resolve, type Shape, shapeOf } from "./schema";
import { TextField } from "./TextField";

type Scope = {
  /** The schema that references start from. */
  root: JsonObject;
  /** The names on offer for an `x-editor`. */
  names?: Record<string, string[]>;
  /** The keys on offer for the map field of each name. */
  keys?: Record<string, string[]>;
  /** The control for an `x-editor` that needs more than a list of names. */
  editors?: Record<string, ComponentType<FieldProps>>;
};

export const FormScope = createContext<Scope>({ root: {} });

/** The record that a field is in. */
export const Siblings = createContext<JsonObject>({});

const LANGUAGES: Record<string, Language> = {
  lines: "text",
  expression: "expression",
  template: "template",
  sql: "sql",
  javascript: "javascript",
};

type Change = (value: Json | undefined) => void;
export type FieldProps = {
  label: string;
  schema: JsonObject;
  value: Json | undefined;
  required?: boolean;
  onChange: Change;
};

/** The control for one value. Undefined stands for a value that is left out. */
export function SchemaField(props: FieldProps) {
  const { root } = use(FormScope);
  if (!props.required || !admitsNull(props.schema, root)) return <Control {...props} />;
  // Such a field cannot be left out, so clearing it makes it null.
  return <Control {...props} required={false} onChange={(next) => props.onChange(next ?? null)} />;
}

function Control({ label, schema, value, required, onChange }: FieldProps) {
  const { root, names, editors } = use(FormScope);
  const path = use(FilePath);
  const resolved = resolve(schema, root);
  const shape = shapeOf(schema, root);
  const fallback = resolved.default == null ? undefined : textOf(resolved.default);
  const choice = { label, placeholder: fallback, clearable: !required };
  const Editor = shape.is === "text" ? editors?.[shape.editor ?? ""] : undefined;
  if (Editor) return <Editor {...{ label, value, required, onChange }} schema={resolved} />;
  if (shape.is === "json" || !canShow(shape, value))
    return <JsonField {...{ label, value, onChange }} />;

  switch (shape.is) {
    case "text": {
      const options = names?.[shape.editor ?? ""];
      if (options) {
        return <Select {...choice} options={options} value={asText(value)} onChange={onChange} />;
      }
      const language = LANGUAGES[shape.editor ?? ""];
      const field = {
        label,
        value: Array.isArray(value) ? value.join("\n") : (asText(value) ?? ""),
        onCommit: (text: string) => onChange(text === "" && !required ? undefined : text),
      };
      if (path && language && language !== "text") {
        return <CodeField {...field} language={language} path={path} />;
      }
      return <TextField {...field} language={language} placeholder={fallback} path={path} />;
    }
    case "number":
      return (
        <TextField
          label={label}
          placeholder={fallback}
          value={value == null ? "" : textOf(value)}
          // What is not a number goes on as text, and Rust says what is wrong with it.
          onCommit={(text) =>
            onChange(isNumber(text.trim()) ? parseNumber(text.trim()) : text || undefined)
          }
        />
      );
    case "choice": {
      const options = shape.options.map(optionName);
      const Choice = options.length <= 3 && options.join("").length <= 28 ? Segmented : Select;
      return (
        <Choice
          {...choice}
          options={options}
          value={value == null ? undefined : optionName(value)}
          onChange={(text) => onChange(shape.options.find((option) => optionName(option) === text))}
        />
      );
    }
    case "record":
      if (resolved["x-one-of"])
        return <OneOfField {...{ label, value, onChange }} schema={resolved} />;
      return (
        <Optional
          label={label}
          present={required || value != null}
          onRemove={required ? undefined : () => onChange(undefined)}
        >
          <Properties
            properties={shape.properties}
            value={asObject(value)}
            onChange={(name, inner) => onChange({ ...asObject(value), [name]: inner })}
          />
        </Optional>
      );
    case "union": {
      const { tag, variants } = shape;
      const record = asObject(value);
      const selector = { name: tag, schema: { enum: [...variants.keys()] }, required: !!required };
      // Another variant has other fields, so choosing one starts afresh.
      const change = (name: string, inner: Json | undefined) =>
        onChange(name === tag ? inner && { [tag]: inner } : { ...record, [name]: inner });
      const fields = variants.get(asText(record[tag]) ?? "") ?? [];
      return <Properties properties={[selector, ...fields]} value={record} onChange={change} />;
    }
    case "list":
      return <ListField {...{ label, value, required, onChange }} schema={shape.item} />;
    case "map":
      return <MapField {...{ label, value, required, onChange }} schema={shape.value} />;
  }
}

const textOf = (value: Json) => (typeof value === "string" ? value : toJson(value));

const optionName = (value: Json) =>
  value === true ? "Yes" : value === false ? "No" : textOf(value);

/** A value of another shape than its schema's is shown as JSON rather than hidden. */
function canShow(shape: Shape, value: Json | undefined) {
  if (value == null) return true;
  if (value instanceof Malformed) return false;
  if (["record", "union", "map"].includes(shape.is)) return isObject(value);
  if (shape.is === "list") return Array.isArray(value);
  if (shape.is === "text") return [value].flat().every((line) => typeof line === "string");
  return !isObject(value) && !Array.isArray(value);
}

type PropertiesProps = {
  properties: Property[];
  value: JsonObject;
  /** What to show under a field, such as its problems. */
  notesOf?: (name: string) => ReactNode;
  onChange: (name: string, value: Json | undefined) => void;
};

export function Properties({ properties, value, notesOf, onChange }: PropertiesProps) {
  const { root } = use(FormScope);
  return (
    <div className="stack">
      <Siblings value={value}>
        {properties.map(({ name, schema, required }) => (
          <Field
            key={name}
            name={name}
            note={required ? undefined : "optional"}
            help={asText(resolve(schema, root).description)}
          >
            <At step={name}>
              <SchemaField
                label={name}
                schema={schema}
                required={required}
                value={value[name]}
                onChange={(inner) => onChange(name, inner)}
              />
            </At>
            {notesOf?.(name)}
          </Field>
        ))}
      </Siblings>
    </div>
  );
}
