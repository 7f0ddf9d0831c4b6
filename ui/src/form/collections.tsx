// The controls for values that hold others.
import { Plus, X } from "lucide-react";
import { type ReactNode, use, useEffect, useRef, useState } from "react";
import { Button, IconButton } from "../controls/Button";
import { asList, asObject, type Json } from "../json/json";
import { At } from "./FilePath";
import { type FieldProps, FormScope, SchemaField } from "./SchemaField";
import { blank, shapeOf } from "./schema";
import { TextField } from "./TextField";

type OptionalProps = {
  label: string;
  present: boolean;
  onRemove?: () => void;
  children: ReactNode;
};

/** An absent record stays folded, which also ends the descent into a recursive type. */
export function Optional({ label, present, onRemove, children }: OptionalProps) {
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

export function ListField({ label, schema, value, required, onChange }: FieldProps) {
  const shape = shapeOf(schema, use(FormScope).root);
  const items = asList(value);
  const change = (next: Json[]) => onChange(next.length > 0 || required ? next : undefined);
  return (
    <div className="stack tight">
      {items.map((item, index) => {
        const name = `${label} ${index + 1}`;
        return (
          <Entry key={name} label={name} onRemove={() => change(items.toSpliced(index, 1))}>
            <At step={index}>
              <SchemaField
                required
                label={name}
                schema={schema}
                value={item}
                onChange={(inner) => change(items.with(index, inner ?? null))}
              />
            </At>
          </Entry>
        );
      })}
      <AddButton label={label} onClick={() => change([...items, blank(shape)])} />
    </div>
  );
}

export function MapField({ label, schema, value, required, onChange }: FieldProps) {
  const { root, keys } = use(FormScope);
  const shape = shapeOf(schema, root);
  const [adding, setAdding] = useState(false);
  const list = useRef<HTMLDivElement>(null);
  const added = useRef("");
  const entries = Object.entries(asObject(value));
  const unused = keys?.[label]?.filter((key) => asObject(value)[key] === undefined) ?? [];
  const change = (next: typeof entries) =>
    onChange(next.length > 0 || required ? Object.fromEntries(next) : undefined);
  function put(index: number, key: string, inner: Json | undefined) {
    if (entries.some(([other]) => other === key)) throw new Error(`${label} already has "${key}".`);
    setAdding(false);
    if (index === entries.length) added.current = `${label} ${key}`;
    change(entries.toSpliced(index, 1, [key, inner]));
  }
  // A new entry's value is what is typed next, unless the user has gone elsewhere.
  useEffect(() => {
    const field = list.current?.querySelector<HTMLElement>(
      `[aria-label="${CSS.escape(added.current)}"]`,
    );
    if (!field) return;
    added.current = "";
    if (document.activeElement === document.body) field.focus();
  });
  return (
    <div ref={list} className="stack tight">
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
            <At step={key}>
              <SchemaField
                required
                label={`${label} ${key}`}
                schema={schema}
                value={inner}
                onChange={(next) => change(entries.with(index, [key, next ?? null]))}
              />
            </At>
          </div>
        </Entry>
      ))}
      {adding ? (
        <Entry label={`new ${label}`} onRemove={() => setAdding(false)}>
          <TextField
            label={`New ${label} name`}
            autoFocus
            placeholder="Name, then Enter"
            value=""
            onCommit={(key) => put(entries.length, key, blank(shape))}
          />
          <div className="chips">
            {unused.map((key) => (
              <button
                key={key}
                type="button"
                onClick={() => put(entries.length, key, blank(shape))}
              >
                {key}
              </button>
            ))}
          </div>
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
