import { LoaderCircle, Pencil, Trash2 } from "lucide-react";
import { createContext, use, useMemo, useState } from "react";
import {
  type ConnectionDraft,
  type ConnectionSort,
  type ConnectionView,
  commands,
} from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { confirm, showDialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { NameDialog } from "../controls/NameDialog";
import { Select } from "../controls/Select";
import { showToast } from "../controls/toast";
import { showLeftovers } from "../editor/outcome";
import { Field } from "../form/Field";
import { FoldingProperties } from "../form/FoldingProperties";
import { ListedField } from "../form/ListedField";
import { type FieldProps, FormScope } from "../form/SchemaField";
import { propertiesOf } from "../form/schema";
import { asObject, parseJson, toJson } from "../json/json";
import { withConsent } from "../trust/withConsent";
import { SecretField, TextOrSecretField } from "./SecretField";
import { TypedKeys, useTypedKeys } from "./typedKeys";

/** Stores the keys that have been typed, and gives the connection as it is in the form. */
const Draft = createContext<() => Promise<ConnectionDraft>>(() => Promise.reject());

function ModelField(props: FieldProps) {
  const draft = use(Draft);
  async function list() {
    const names = await commands.listModels(await draft());
    return names.map((name) => ({ name }));
  }
  return <ListedField {...props} noun="model" list={list} />;
}

const editors = {
  secret: SecretField,
  "text-or-secret": TextOrSecretField,
  "served-model": ModelField,
};

type Props = {
  sort: ConnectionSort;
  /** The sorts that it can be changed to, as a scripted model is to a real one. */
  others: ConnectionSort[];
  onSort(sort?: ConnectionSort): void;
  saved?: ConnectionView;
  onEdit(): void;
  onSaved(name: string): void;
  onRemoved(): void;
};

export function ConnectionForm({ sort, others, saved, onSort, onEdit, onSaved, onRemoved }: Props) {
  const scope = useMemo(() => ({ root: asObject(parseJson(sort.schema)), editors }), [sort]);
  const [name, setName] = useState(saved?.name ?? "");
  const written = saved?.form === sort.id ? saved.settings : sort.template;
  const [settings, setSettings] = useState(asObject(parseJson(written)));
  const [verdict, setVerdict] = useState<string>();
  const { attempt, error, busy } = useAttempt();
  const keys = useTypedKeys(name.trim() || sort.id);

  const all = propertiesOf(scope.root).filter(({ schema }) => schema.const === undefined);

  async function draft(): Promise<ConnectionDraft> {
    const text = toJson(settings);
    await keys.storeThoseIn(text);
    return { section: sort.section, name: name.trim() || sort.id, settings: text };
  }

  async function test() {
    setVerdict(undefined);
    setVerdict(await withConsent(async () => commands.testConnection(await draft())));
  }

  async function save() {
    setVerdict(undefined);
    if (!name.trim()) throw new Error("Give the connection a name.");
    await commands.saveConnection(await draft(), !saved);
    showToast({ tone: "done", message: `${name.trim()} is saved.` });
    onSaved(name.trim());
  }

  function askToRename() {
    async function apply(to: string) {
      const leftovers = await commands.renameConnection(sort.section, name, to);
      onSaved(to);
      showLeftovers("These could not be updated", leftovers);
    }
    showDialog(<NameDialog title={`Rename ${name}`} verb="Rename" initial={name} apply={apply} />);
  }

  function askToRemove() {
    const consequence =
      "Nodes that use it stop working. Its files and keys are left where they are.";
    confirm(`Remove ${name}?`, consequence, "Remove", () =>
      attempt(() => commands.removeConnection(sort.section, name).then(onRemoved)),
    );
  }

  return (
    <div className="pane">
      <div className="stack padded scroll" onInput={onEdit}>
        <div className="row">
          <h2 className="title clip">{saved?.name ?? "New connection"}</h2>
          <span className="faint grow clip">{sort.label}</span>
          {saved && (
            <IconButton icon={Pencil} label="Rename the connection" onClick={askToRename} />
          )}
          {saved && (
            <IconButton icon={Trash2} label="Remove the connection" onClick={askToRemove} />
          )}
        </div>
        {saved && others.length > 1 && (
          <Field name="kind">
            <Select
              label="kind"
              options={others.map(({ label }) => label)}
              value={sort.label}
              onChange={(label) => onSort(others.find((one) => one.label === label))}
            />
          </Field>
        )}
        {!saved && (
          <Field name="name" help="What nodes call it.">
            <input
              className="input"
              aria-label="name"
              spellCheck={false}
              value={name}
              onChange={(event) => setName(event.target.value)}
            />
          </Field>
        )}
        <FormScope value={scope}>
          <Draft value={draft}>
            <TypedKeys value={keys}>
              <FoldingProperties
                properties={all}
                value={settings}
                onChange={(field, value) => {
                  onEdit();
                  setVerdict(undefined);
                  setSettings((before) => ({ ...before, [field]: value }));
                }}
              />
            </TypedKeys>
          </Draft>
        </FormScope>
      </div>
      {(error ?? verdict) && (
        <div className="verdict">
          <Callout tone={error ? "error" : "done"}>{error ?? verdict}</Callout>
        </div>
      )}
      <footer className="actions">
        {busy && <LoaderCircle className="spin faint" role="img" aria-label="Working" />}
        <Button disabled={busy} onClick={() => attempt(test)}>
          Test
        </Button>
        <Button look="primary" disabled={busy} onClick={() => attempt(save)}>
          Save
        </Button>
      </footer>
    </div>
  );
}
