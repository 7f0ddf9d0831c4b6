// Joins fields of an edge's source to fields of its target.
import { WandSparkles, X } from "lucide-react";
import { useCallback, useState } from "react";
import { commands, type FieldRow, type Mapping, type TargetRow } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { useLoaded } from "../controls/useLoaded";
import { currentOutline, edit, inCurrentFile } from "../editor/store";
import { TextField } from "../form/TextField";

const ROW = 28;
const GUTTER = 120;

export const showMapping = (from: string, to: string) =>
  showDialog(<MappingEditor from={from} to={to} />);

/** A field that a mapping names and its type does not. */
const untyped = (path: string): FieldRow => ({
  path,
  name: path,
  depth: 1,
  label: "any",
  required: false,
});

const without = (paths: string[], rows: { path: string }[]) =>
  [...new Set(paths)].filter((path) => !rows.some((row) => row.path === path));

function MappingEditor({ from, to }: { from: string; to: string }) {
  const edge = currentOutline()?.edges.find((one) => one.from === from && one.to === to);
  const { value: fields, error: unloaded } = useLoaded(
    useCallback(() => inCurrentFile((file) => commands.mappingFields(file, from, to)), [from, to]),
  );
  const [map, setMap] = useState(edge?.map ?? []);
  const [held, setHeld] = useState<string>();
  const [named, setNamed] = useState({ source: [] as string[], target: [] as string[] });
  const { attempt, error } = useAttempt();

  const typed = fields?.target ?? [];
  const used = (side: keyof Mapping) => [...map.map((one) => one[side]), ...named[side]];
  const sources = [
    ...(fields?.source ?? []),
    ...without(used("source"), fields?.source ?? []).map(untyped),
  ];
  const targets: TargetRow[] = [
    ...typed,
    ...without(
      used("target"),
      typed.map(({ field }) => field),
    ).map((path) => ({
      field: untyped(path),
      accepts: sources.map((row) => row.path),
      filled_by: null,
      open: false,
    })),
  ];
  const fits = ({ accepts }: TargetRow, source: string) =>
    accepts.includes(source) || !fields?.source.some(({ path }) => path === source);
  const others = (target: string) => map.filter((one) => one.target !== target);

  function join(target: string) {
    if (held === undefined) return;
    setMap([...others(target), { target, source: held }]);
    setHeld(undefined);
  }
  const apply = () =>
    edit({ type: "configure_edge", from, to, only: edge?.only ?? null, map }).then(closeDialog);
  const another = (side: keyof Mapping) => (
    <TextField
      key={named[side].length}
      label={`Another ${side} field`}
      placeholder="Another field, then Enter"
      value=""
      onCommit={(path) => setNamed({ ...named, [side]: [...named[side], path.trim()] })}
    />
  );

  return (
    <Dialog title={`Map ${from} to ${to}`} look="roomy">
      <div className="scroll padded stack tight" style={{ flex: "auto" }}>
        <p className="faint">
          Drag a field on the left to one on the right, or click one and then the other.
        </p>
        <div className="mapping" style={{ gridTemplateColumns: `1fr ${GUTTER}px 1fr` }}>
          <h3 className="heading">Output of {from}</h3>
          <span />
          <h3 className="heading">Input of {to}</h3>
          <ul>
            {sources.map((row) => (
              <li key={row.path} style={{ height: ROW }}>
                <button
                  type="button"
                  aria-label={`From ${row.path || "the whole value"}`}
                  aria-pressed={row.path === held}
                  onPointerDown={() => setHeld(row.path)}
                  onClick={() => setHeld(row.path)}
                >
                  <FieldName {...row} />
                </button>
              </li>
            ))}
            {sources.some(({ label }) => label === "any") && <li>{another("source")}</li>}
          </ul>
          <svg width={GUTTER} height={ROW} aria-hidden>
            {map.map(({ source, target }) => {
              const row = targets.findIndex(({ field }) => field.path === target);
              const y1 = (sources.findIndex(({ path }) => path === source) + 0.5) * ROW;
              const y2 = (row + 0.5) * ROW;
              const d = `M0 ${y1}C${GUTTER / 2} ${y1} ${GUTTER / 2} ${y2} ${GUTTER} ${y2}`;
              return (
                <path key={target} d={d} data-fits={targets[row] && fits(targets[row], source)} />
              );
            })}
          </svg>
          <ul>
            {targets.map((row) => {
              const { path, required } = row.field;
              const mapped = others(path).length < map.length;
              const name = path || "the whole value";
              return (
                <li key={path} style={{ height: ROW }}>
                  <button
                    type="button"
                    aria-label={`To ${name}`}
                    data-fits={held === undefined ? undefined : fits(row, held)}
                    onPointerUp={() => join(path)}
                    onClick={() => join(path)}
                  >
                    <FieldName {...row.field} />
                    {!mapped && (
                      <span className="figure">
                        {row.filled_by ? `from ${row.filled_by}` : required && path && "required"}
                      </span>
                    )}
                  </button>
                  {mapped && (
                    <IconButton
                      icon={X}
                      label={`Clear ${name}`}
                      onClick={() => setMap(others(path))}
                    />
                  )}
                </li>
              );
            })}
            {typed.some(({ open }) => open) && <li>{another("target")}</li>}
          </ul>
        </div>
        {(error ?? unloaded) && <Callout tone="error">{error ?? unloaded}</Callout>}
      </div>
      <footer className="actions">
        <Button
          icon={WandSparkles}
          disabled={!fields?.suggested.length}
          onClick={() => setMap(fields?.suggested ?? [])}
        >
          Match by name
        </Button>
        <span className="grow" />
        <Button onClick={closeDialog}>Cancel</Button>
        <Button look="primary" onClick={() => attempt(apply)}>
          Apply
        </Button>
      </footer>
    </Dialog>
  );
}

function FieldName({ path, name, depth, label }: FieldRow) {
  return (
    <>
      <span className={path ? "mono clip" : "clip"} style={{ marginLeft: depth * 12 }}>
        {path ? name : "Whole value"}
      </span>
      <span className="faint small clip grow">{label}</span>
    </>
  );
}
