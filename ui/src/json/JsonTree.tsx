import { ChevronDown, ChevronRight } from "lucide-react";
import { createContext, use, useState } from "react";
import { counted } from "../controls/format";
import { LongText } from "../controls/LongText";
import { isObject, type Json, parseJson, toJson } from "./json";

const PAGE = 100;
const OPEN_DEPTH = 2;
/** About how many rows a tree opens unasked. The fields of a value share its part of them. */
const ROOM = 500;

type Entry = [name: string, value: Json];

/** What a tree can show and do beyond its value. A path is the names that lead to a field. */
export type Annotations = {
  /** Fields to mark as changed, each with what it was. */
  changes?: { path: string[]; before: string | null }[];
  picked?: string[];
  /** Makes each field's name a button. */
  onPick?(path: string[]): void;
};

const Annotated = createContext<Annotations>({});

const startsWith = (path: string[], start: string[]) =>
  start.every((name, depth) => path[depth] === name);
const samePath = (a: string[], b: string[]) => a.length === b.length && startsWith(a, b);

function entriesOf(value: Json): Entry[] {
  if (!Array.isArray(value) && !isObject(value)) return [];
  return Object.entries(value).map(([name, inner]) => [name, inner ?? null]);
}

function matches([name, value]: Entry, query: string): boolean {
  if (name.toLowerCase().includes(query)) return true;
  const entries = entriesOf(value);
  if (entries.length > 0) return entries.some((entry) => matches(entry, query));
  return (typeof value === "string" ? value : toJson(value)).toLowerCase().includes(query);
}

type Props = { value: Json; query?: string; annotations?: Annotations };

export function JsonTree({ value, query = "", annotations = {} }: Props) {
  const entries = entriesOf(value);
  return (
    <div className="json-tree mono">
      {entries.length === 0 ? (
        <Scalar value={value} />
      ) : (
        <Annotated value={annotations}>
          <Entries entries={entries} path={[]} room={ROOM} query={query.toLowerCase()} />
        </Annotated>
      )}
    </div>
  );
}

type Place = { path: string[]; query: string; room: number };

function Entries({ entries, path, query, room }: Place & { entries: Entry[] }) {
  const [limit, setLimit] = useState(PAGE);
  const found = query ? entries.filter((entry) => matches(entry, query)) : entries;
  return (
    <ul>
      {found.slice(0, limit).map(([name, value]) => (
        <Property
          key={name}
          name={name}
          value={value}
          path={[...path, name]}
          query={query}
          room={room / Math.min(found.length, PAGE)}
        />
      ))}
      {found.length === 0 && <li className="faint">Nothing matches.</li>}
      {found.length > limit && (
        <li>
          <button type="button" className="faint" onClick={() => setLimit(limit * 2)}>
            {found.length - limit} more…
          </button>
        </li>
      )}
    </ul>
  );
}

function Property({ name, value, path, query, room }: Place & { name: string; value: Json }) {
  const { changes, onPick } = use(Annotated);
  const [chosen, setChosen] = useState<boolean>();
  const change = changes?.find((one) => samePath(one.path, path));
  const entries = entriesOf(value);
  if (entries.length === 0) {
    return (
      <li className="json-leaf prose" data-changed={change && true}>
        <Name path={path} text={`${name}:`} /> <Scalar value={value} />
        {change?.before && <Was json={change.before} />}
      </li>
    );
  }
  const holdsChange = changes?.some((one) => startsWith(one.path, path));
  const fits = path.length <= OPEN_DEPTH && Math.min(entries.length, PAGE) <= room;
  const open = chosen ?? (query !== "" || fits || Boolean(holdsChange));
  const innerQuery = name.toLowerCase().includes(query) ? "" : query;
  return (
    <li data-changed={change || (holdsChange && !open) ? true : undefined}>
      <div className="json-branch">
        <button
          type="button"
          aria-label={onPick && `Inside ${name}`}
          aria-expanded={open}
          onClick={() => setChosen(!open)}
        >
          {open ? <ChevronDown /> : <ChevronRight />}
          {!onPick && <Name path={path} text={name} />}
        </button>
        {onPick && <Name path={path} text={name} />}
        {!open && (
          <span className="faint">
            {counted(entries.length, Array.isArray(value) ? "item" : "field")}
          </span>
        )}
      </div>
      {open && <Entries entries={entries} path={path} query={innerQuery} room={room} />}
    </li>
  );
}

function Name({ path, text }: { path: string[]; text: string }) {
  const { picked, onPick } = use(Annotated);
  if (!onPick) return <span className="json-key">{text}</span>;
  return (
    <button
      type="button"
      className="json-key"
      aria-label={`History of ${path.join(".")}`}
      title="See what wrote this"
      aria-pressed={picked !== undefined && samePath(picked, path)}
      onClick={() => onPick(path)}
    >
      {text}
    </button>
  );
}

function Was({ json }: { json: string }) {
  return (
    <span className="json-was clip" title={json}>
      was {json.slice(0, 80)}
    </span>
  );
}

function Scalar({ value }: { value: Json }) {
  if (typeof value === "string")
    return (
      <span className="json-string prose">
        "<LongText text={value} />"
      </span>
    );
  const text = toJson(value);
  return <span className={/^[-\d]/.test(text) ? "json-number" : "json-word"}>{text}</span>;
}

const SHORT = 100;

/** A value in a line of its own: whole if it is short, else as a tree. */
export function Inline({ json }: { json: string }) {
  const value = parseJson(json);
  if (entriesOf(value).length === 0 || json.length > SHORT) return <JsonTree value={value} />;
  return <code className="prose">{json}</code>;
}
