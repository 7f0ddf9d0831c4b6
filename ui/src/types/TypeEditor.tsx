// A type as rows of controls: its sort, then its fields, values or variants, to any depth.
import { ArrowUp, SlidersHorizontal, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { IconButton } from "../controls/Button";
import { Checkbox } from "../controls/Checkbox";
import { Select } from "../controls/Select";
import { rename, useCurrentGraph } from "../editor/store";
import { JsonField } from "../form/JsonField";
import { alternatives, type Property, propertiesOf } from "../form/schema";
import { TextField } from "../form/TextField";
import { asList, asObject, type JsonObject } from "../json/json";
import { AddByName } from "./AddByName";
import {
  asSort,
  CHOICE,
  heldBy,
  inFields,
  inPart,
  inVariants,
  LIST,
  MAP,
  nth,
  OTHER,
  PLACEHOLDER,
  RECORD,
  SCALARS,
  sortOf,
  tagOf,
  UNION,
  type Update,
  underNull,
  variant,
  variantName,
  withNull,
  withoutNull,
} from "./definition";
import { Rules } from "./Rules";

export type EditorProps = {
  /** The named type, then the fields on the way to this schema. */
  path: string[];
  schema: JsonObject;
  update(change: Update): void;
};

type RowProps = EditorProps & { before?: ReactNode; required?: ReactNode; after?: ReactNode };

export function TypeEditor({ path, schema, update, before, required, after }: RowProps) {
  const [rules, setRules] = useState(false);
  const { inner, nullable } = withoutNull(schema);
  const props = { path, schema: inner, update: (change: Update) => update(underNull(change)) };
  const label = path.join(".");
  return (
    <div className="stack tight">
      <div className="row type-row">
        {before}
        <div className="row grow">
          <SortChoice {...props} label={`Type of ${label}`} />
        </div>
        {required}
        <Checkbox
          label={`${label} may be null`}
          checked={nullable}
          onChange={(may) => update((now) => withNull(withoutNull(now).inner, may))}
        >
          or null
        </Checkbox>
        <div className="row" style={{ gap: 0 }}>
          <IconButton
            icon={SlidersHorizontal}
            label={`Description and limits of ${label}`}
            aria-pressed={rules}
            onClick={() => setRules(!rules)}
          />
          {after}
        </div>
      </div>
      {rules && <Rules {...props} />}
      <Contents {...props} />
    </div>
  );
}

/** What a list or a map holds, to be edited in its turn. */
function held({ path, schema, update }: EditorProps): EditorProps | undefined {
  const part = heldBy(sortOf(schema));
  if (!part) return undefined;
  const { inner } = withoutNull(asObject(schema[part]));
  return { path, schema: inner, update: (change) => update(inPart(part, underNull(change))) };
}

function SortChoice({ label, ...props }: EditorProps & { label: string }) {
  const names = useCurrentGraph()?.outline?.type_names ?? [];
  const items = held(props);
  return (
    <>
      <Select
        label={label}
        options={[...new Set([...SCALARS, RECORD, LIST, MAP, CHOICE, UNION, ...names])]}
        value={sortOf(props.schema)}
        onChange={(sort = "any") => props.update((now) => asSort(sort, now))}
      />
      {items && <SortChoice {...items} label={`${label} items`} />}
    </>
  );
}

function Contents(props: EditorProps) {
  const { path, schema, update } = props;
  const items = held(props);
  if (items) return <Contents {...items} />;
  switch (sortOf(schema)) {
    case RECORD:
      return <Fields {...props} />;
    case CHOICE:
      return <Values {...props} />;
    case UNION:
      return <Variants {...props} />;
    case OTHER:
      return (
        <JsonField
          label={`Schema of ${path.join(".")}`}
          value={schema}
          onChange={(value) => update(() => asObject(value))}
        />
      );
    default:
      return null;
  }
}

/** Renames through Rust, which also updates whatever reads the field. */
const renameField = ([owner = "", ...path]: string[], to: string) =>
  rename({ type: "field", owner, path, to: to.trim() });

function Fields({
  path,
  schema,
  update,
  tag,
  label = path.join("."),
}: EditorProps & { tag?: string; label?: string }) {
  const change = (fields: (now: Property[]) => Property[]) => update(inFields(fields));
  const swap = (index: number) =>
    change((now) => now.toSpliced(index - 1, 2, ...now.slice(index - 1, index + 1).reverse()));
  return (
    <div className="stack tight nested">
      {propertiesOf(schema).map(({ name, schema: inner, required }, index) => {
        if (name === tag) return null;
        const at = [...path, name];
        const field = at.join(".");
        return (
          <TypeEditor
            // biome-ignore lint/suspicious/noArrayIndexKey: a row must outlive its field's renaming
            key={index}
            path={at}
            schema={inner}
            update={(changed) =>
              change(nth(index, (one) => ({ ...one, schema: changed(one.schema) })))
            }
            before={
              <TextField
                label={`Name of ${field}`}
                value={name}
                onCommit={(to) => renameField(at, to)}
              />
            }
            required={
              <Checkbox
                label={`${field} is required`}
                checked={required}
                onChange={(now) => change(nth(index, (one) => ({ ...one, required: now })))}
              >
                required
              </Checkbox>
            }
            after={
              <>
                <IconButton
                  icon={ArrowUp}
                  label={`Move ${field} up`}
                  disabled={index === 0}
                  onClick={() => swap(index)}
                />
                <IconButton
                  icon={X}
                  label={`Remove ${field}`}
                  onClick={() => change((now) => now.toSpliced(index, 1))}
                />
              </>
            }
          />
        );
      })}
      <AddByName
        noun="field"
        to={label}
        add={(name) =>
          change((now) => [...now, { name, schema: { type: "string" }, required: true }])
        }
      />
    </div>
  );
}

function Values({ path, schema, update }: EditorProps) {
  const values = asList(schema.enum).map(String);
  const change = (changed: (now: string[]) => string[]) =>
    update((now) => ({ ...now, enum: [...new Set(changed(asList(now.enum).map(String)))] }));
  return (
    <div className="stack tight nested">
      {values.map((value, index) => (
        <div key={value} className="row type-row">
          <TextField
            label={`Value ${index + 1} of ${path.join(".")}`}
            value={value}
            onCommit={(to) => change(nth(index, () => to))}
          />
          <IconButton
            icon={X}
            label={`Remove ${value}`}
            disabled={values.length === 1}
            onClick={() => change((now) => now.toSpliced(index, 1))}
          />
        </div>
      ))}
      <AddByName
        noun="value"
        to={path.join(".")}
        add={(value) => change((now) => (now.join() === PLACEHOLDER ? [value] : [...now, value]))}
      />
    </div>
  );
}

function Variants({ path, schema, update }: EditorProps) {
  const tag = tagOf(schema) ?? "";
  const variants = alternatives(schema);
  const names = variants.map((one) => variantName(one, tag));
  const label = path.join(".");
  function fresh(name: string) {
    if (names.includes(name)) throw new Error(`There is already a variant \`${name}\`.`);
    return name;
  }
  function renameVariant(index: number, to: string) {
    const name = fresh(to);
    update(
      inVariants(
        nth(
          index,
          inPart("properties", (now) => ({ ...now, [tag]: { const: name } })),
        ),
      ),
    );
  }
  function add(name: string) {
    const added = variant(tag, fresh(name));
    update(inVariants((now) => [...now, added]));
  }
  return (
    <div className="stack tight nested">
      <div className="row type-row">
        <TextField
          label={`Tag of ${label}`}
          value={tag}
          onCommit={(to) => renameField([...path, tag], to)}
        />
        <span className="faint">is the field that tells the variants apart</span>
      </div>
      {variants.map((one, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: as for fields
        <div key={index} className="stack tight">
          <div className="row type-row">
            <TextField
              label={`Variant ${index + 1} of ${label}`}
              value={names[index] ?? ""}
              onCommit={(to) => renameVariant(index, to)}
            />
            <span className="faint grow">variant</span>
            <IconButton
              icon={X}
              label={`Remove ${names[index]}`}
              disabled={variants.length === 1}
              onClick={() => update(inVariants((now) => now.toSpliced(index, 1)))}
            />
          </div>
          <Fields
            path={path}
            label={`${label} ${names[index]}`}
            tag={tag}
            schema={one}
            update={(change) => update(inVariants(nth(index, change)))}
          />
        </div>
      ))}
      <AddByName noun="variant" to={label} add={add} />
    </div>
  );
}
