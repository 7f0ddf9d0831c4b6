import { ChevronDown, ChevronRight } from "lucide-react";
import { useState } from "react";
import { counted } from "../controls/format";
import { isObject, type Json, toJson } from "./json";

const PAGE = 100;
const OPEN_DEPTH = 2;

type Entry = [name: string, value: Json];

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

type Props = { value: Json; query?: string; marked?: string[] };

export function JsonTree({ value, query = "", marked }: Props) {
  const entries = entriesOf(value);
  return (
    <div className="json-tree mono">
      {entries.length === 0 ? (
        <Scalar value={value} />
      ) : (
        <Entries entries={entries} depth={0} query={query.toLowerCase()} marked={marked} />
      )}
    </div>
  );
}

type Place = { depth: number; query: string };

function Entries({ entries, marked, ...place }: Place & { entries: Entry[]; marked?: string[] }) {
  const [limit, setLimit] = useState(PAGE);
  const found = place.query ? entries.filter((entry) => matches(entry, place.query)) : entries;
  return (
    <ul>
      {found.slice(0, limit).map(([name, value]) => (
        <li key={name} data-changed={marked?.includes(name)}>
          <Property name={name} value={value} {...place} />
        </li>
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

function Property({ name, value, depth, query }: Place & { name: string; value: Json }) {
  const [chosen, setChosen] = useState<boolean>();
  const entries = entriesOf(value);
  if (entries.length === 0) {
    return (
      <div className="json-leaf prose">
        <span className="json-key">{name}:</span> <Scalar value={value} />
      </div>
    );
  }
  const open = chosen ?? (query !== "" || depth < OPEN_DEPTH);
  const innerQuery = name.toLowerCase().includes(query) ? "" : query;
  return (
    <>
      <button type="button" aria-expanded={open} onClick={() => setChosen(!open)}>
        {open ? <ChevronDown /> : <ChevronRight />}
        <span className="json-key">{name}</span>
        {!open && (
          <span className="faint">
            {counted(entries.length, Array.isArray(value) ? "item" : "field")}
          </span>
        )}
      </button>
      {open && <Entries entries={entries} depth={depth + 1} query={innerQuery} />}
    </>
  );
}

function Scalar({ value }: { value: Json }) {
  if (typeof value === "string") return <span className="json-string prose">"{value}"</span>;
  const text = toJson(value);
  return <span className={/^[-\d]/.test(text) ? "json-number" : "json-word"}>{text}</span>;
}
