import { isNumber } from "lossless-json";
import { Plus, X } from "lucide-react";
import { type ComponentType, createContext, type ReactNode, use, useState } from "react";
import { Button, IconButton } from "../controls/Button";
import type { Language } from "../controls/CodeEditor";
import { Segmented, Select } from "../controls/Select";
import {
  asList,
  asObject,
  asText,
  isObject,
  type Json,
  type JsonObject,
  Malformed,
  parseNumber,
  toJson,
} from "../json/json";
import { Field } from "./Field";
import { JsonField } from "./JsonField";
import { OneOfField } from "./OneOfField";
import { blank, type Property, resolve, type Shape, shapeOf } from "./schema";
import { TextField } from "./TextField";

type Scope = {
  /** The schema that references start from. */
  root: JsonObject;
  /** The names on offer for an `x-editor`. */
  names?: Record<string, string[]>;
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
export function SchemaField({ label, schema, value, required, onChange }: FieldProps) {
  const { root, names, editors } = use(FormScope);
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
      return (
        <TextField
          label={label}
          language={LANGUAGES[shape.editor ?? ""]}
          placeholder={fallback}
          value={Array.isArray(value) ? value.join("\n") : (asText(value) ?? "")}
          onCommit={(text) => onChange(text === "" && !required ? undefined : text)}
        />
      );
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
      const Control = options.length <= 3 && options.join("").length <= 28 ? Segmented : Select;
      return (
        <Control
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
  errorsOf?: (name: string) => string[];
  onChange: (name: string, value: Json | undefined) => void;
};

export function Properties({ properties, value, errorsOf, onChange }: PropertiesProps) {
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
            errors={errorsOf?.(name)}
          >
            <SchemaField
              label={name}
              schema={schema}
              required={required}
              value={value[name]}
              onChange={(inner) => onChange(name, inner)}
            />
          </Field>
        ))}
      </Siblings>
    </div>
  );
}

type OptionalProps = {
  label: string;
  present: boolean;
  onRemove?: () => void;
  children: ReactNode;
};

/** An absent record stays folded, which also ends the descent into a recursive type. */
function Optional({ label, present, onRemove, children }: OptionalProps) {
  const [opened, setOpened] = useState(false);
  if (!present && !opened) return <AddButton label={label} onClick={() => setOpened(true)} />;
  const remove = () => {
    setOpened(false);
    if (present) onRemove?.();
  };
  return (
    <Entry label={label} onRemove={onRemove && remove}>
      <div className="nested">{children}</div>
    </Entry>
  );
}

function ListField({ label, schema, value, required, onChange }: FieldProps) {
  const shape = shapeOf(schema, use(FormScope).root);
  const items = asList(value);
  const change = (next: Json[]) => onChange(next.length > 0 || required ? next : undefined);
  return (
    <div className="stack tight">
      {items.map((item, index) => {
        const name = `${label} ${index + 1}`;
        return (
          <Entry key={name} label={name} onRemove={() => change(items.toSpliced(index, 1))}>
            <SchemaField
              required
              label={name}
              schema={schema}
              value={item}
              onChange={(inner) => change(items.with(index, inner ?? null))}
            />
          </Entry>
        );
      })}
      <AddButton label={label} onClick={() => change([...items, blank(shape)])} />
    </div>
  );
}

function MapField({ label, schema, value, required, onChange }: FieldProps) {
  const shape = shapeOf(schema, use(FormScope).root);
  const [adding, setAdding] = useState(false);
  const entries = Object.entries(asObject(value));
  const change = (next: typeof entries) =>
    onChange(next.length > 0 || required ? Object.fromEntries(next) : undefined);
  function put(index: number, key: string, inner: Json | undefined) {
    if (entries.some(([other]) => other === key)) throw new Error(`${label} already has "${key}".`);
    setAdding(false);
    change(entries.toSpliced(index, 1, [key, inner]));
  }
  return (
    <div className="stack tight">
      {entries.map(([key, inner], index) => (
        <Entry
          key={key}
          label={`${label} ${key}`}
          onRemove={() => change(entries.toSpliced(index, 1))}
        >
          <div className="pair">
            <TextField
              label={`${label} name`}
              value={key}
              onCommit={(to) => put(index, to, inner)}
            />
            <SchemaField
              required
              label={`${label} ${key}`}
              schema={schema}
              value={inner}
              onChange={(next) => change(entries.with(index, [key, next ?? null]))}
            />
          </div>
        </Entry>
      ))}
      {adding ? (
        <Entry label={`new ${label}`} onRemove={() => setAdding(false)}>
          <TextField
            label={`New ${label} name`}
            placeholder="Name, then Enter"
            value=""
            onCommit={(key) => put(entries.length, key, blank(shape))}
          />
        </Entry>
      ) : (
        <AddButton label={label} onClick={() => setAdding(true)} />
      )}
    </div>
  );
}

function Entry({ label, onRemove, children }: Omit<OptionalProps, "present">) {
  return (
    <div className="entry">
      <div className="grow">{children}</div>
      {onRemove && <IconButton icon={X} label={`Remove ${label}`} onClick={onRemove} />}
    </div>
  );
}

function AddButton({ label, onClick }: { label: string; onClick: () => void }) {
  return (
    <div>
      <Button icon={Plus} aria-label={`Add ${label}`} onClick={onClick}>
        Add
      </Button>
    </div>
  );
}
