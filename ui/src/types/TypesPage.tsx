import { Braces, Pencil, Plus, Redo2, Shapes, Trash2, Undo2 } from "lucide-react";
import { useState } from "react";
import type { NamedType } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { Empty } from "../controls/Empty";
import { NameDialog } from "../controls/NameDialog";
import { ProblemIcon, ProblemNotes } from "../editor/Problems";
import {
  currentOutline,
  edit,
  editLatest,
  redo,
  rename,
  undo,
  useCurrentGraph,
} from "../editor/store";
import { Field } from "../form/Field";
import { JsonField } from "../form/JsonField";
import { commitTyping } from "../form/TextField";
import { asObject, parseJson, prettyJson, toJson } from "../json/json";
import { CodeEditor } from "../shell/later";
import { asSort, RECORD, type Update } from "./definition";
import { TypeEditor } from "./TypeEditor";
import "./types.css";

export const showTypes = (first?: string) => showDialog(<TypesPage first={first} />);

type Made = (name: string) => void;

/** `seen` is a value that the type is meant for. */
export const askForType = (made: Made, seen?: string) =>
  showDialog(<NewType made={made} seen={seen} />);

function NewType({ made, seen }: { made: Made; seen?: string }) {
  const [sample, setSample] = useState(seen ? prettyJson(parseJson(seen)) : "");
  async function apply(name: string) {
    if (currentOutline()?.type_names.includes(name)) {
      throw new Error(`There is already a type \`${name}\`.`);
    }
    if (sample.trim()) await edit({ type: "infer_type", name, sample });
    else await edit({ type: "set_type", name, schema: toJson(asSort(RECORD, {})) });
  }
  return (
    <NameDialog title="New type" verb="Add" apply={apply} onDone={made}>
      <Field
        name="Infer from sample JSON"
        note="optional"
        help={`${seen ? "This is from the last run" : "Paste a value, such as an API's reply"}. Records inside it become types of their own.`}
      >
        <div className="type-sample">
          <CodeEditor label="Sample JSON" language="json" value={sample} onChange={setSample} />
        </div>
      </Field>
    </NameDialog>
  );
}

function TypesPage({ first }: { first?: string }) {
  const view = useCurrentGraph();
  const [chosen, setChosen] = useState(first);
  const types = view?.outline?.types ?? [];
  const shown = types.find(({ name }) => name === chosen) ?? types[0];
  const problemsOf = (name: string) =>
    view?.problems.filter(
      ({ file, field }) => file === view.file && `${field}.`.startsWith(`types.${name}.`),
    ) ?? [];
  function close() {
    commitTyping();
    closeDialog();
  }
  return (
    <Dialog title="Types" look="wide" onClose={close}>
      <div className="connections">
        <nav className="pane" aria-label="All types">
          <Button icon={Plus} onClick={() => askForType(setChosen)}>
            New type
          </Button>
          <div className="scroll">
            {types.map(({ name }) => (
              <button
                key={name}
                type="button"
                className="list-row"
                aria-current={name === shown?.name}
                onClick={() => setChosen(name)}
              >
                <code className="grow clip">{name}</code>
                {problemsOf(name).length > 0 && <ProblemIcon problems={problemsOf(name)} />}
              </button>
            ))}
          </div>
        </nav>
        <div className="pane">
          {shown ? (
            <div key={shown.name} className="stack padded scroll">
              <Definition {...shown} onRenamed={setChosen} />
              <ProblemNotes problems={problemsOf(shown.name)} />
            </div>
          ) : (
            <Empty icon={Shapes}>
              <p>
                A type names the fields of a value. Wires and expressions are checked against it,
              </p>
              <p>forms are made from it, and a model can be asked to fill it.</p>
            </Empty>
          )}
          <footer className="actions">
            <IconButton icon={Undo2} label="Undo" disabled={!view?.can_undo} onClick={undo} />
            <IconButton icon={Redo2} label="Redo" disabled={!view?.can_redo} onClick={redo} />
            <span className="grow faint">Renaming a type or a field updates whatever uses it.</span>
            <Button look="primary" onClick={close}>
              Done
            </Button>
          </footer>
        </div>
      </div>
    </Dialog>
  );
}

function Definition({ name, schema, onRenamed }: NamedType & { onRenamed(to: string): void }) {
  const [raw, setRaw] = useState(false);
  const update = (change: Update) =>
    editLatest(({ types }) => {
      const latest = types.find((type) => type.name === name)?.schema ?? schema;
      return [{ type: "set_type", name, schema: toJson(change(asObject(parseJson(latest)))) }];
    });
  function askToRename() {
    const apply = (to: string) => rename({ type: "type", name, to });
    showDialog(
      <NameDialog
        title={`Rename ${name}`}
        verb="Rename"
        initial={name}
        apply={apply}
        onDone={onRenamed}
      />,
    );
  }
  return (
    <>
      <div className="row" style={{ gap: 2 }}>
        <h2 className="title grow clip">{name}</h2>
        <IconButton icon={Pencil} label="Rename the type" onClick={askToRename} />
        <IconButton
          icon={Braces}
          label="Raw JSON"
          aria-pressed={raw}
          onClick={() => setRaw(!raw)}
        />
        <IconButton
          icon={Trash2}
          label="Delete the type"
          onClick={() => edit({ type: "set_type", name, schema: null })}
        />
      </div>
      {raw ? (
        <JsonField
          label={`Schema of ${name}`}
          value={parseJson(schema)}
          onChange={(value) => edit({ type: "set_type", name, schema: toJson(value ?? {}) })}
        />
      ) : (
        <TypeEditor path={[name]} schema={asObject(parseJson(schema))} update={update} />
      )}
    </>
  );
}
