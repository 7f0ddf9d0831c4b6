// Making, finding, renaming and deleting the workspace's graphs.
import { CopyPlus, FileCode, Pencil, Trash2, Workflow } from "lucide-react";
import { useState } from "react";
import { commands, type GraphEntry } from "../bindings";
import { copyAsMermaid } from "../canvas/clipboard";
import type { Command } from "../commands/command";
import { showDialog } from "../controls/dialog";
import { NameDialog } from "../controls/NameDialog";
import { showPicker } from "../controls/picker";
import { Select } from "../controls/Select";
import { showToast } from "../controls/toast";
import { useLoaded } from "../controls/useLoaded";
import { showLeftovers } from "../editor/outcome";
import { afterEdits, change } from "../editor/store";
import { Field } from "../form/Field";
import { closeRun } from "../run/store";
import { focus, NOTHING_SELECTED, useFocus } from "../shell/focus";
import { openGraph } from "../shell/navigation";
import { openFolder } from "./actions";
import { useWorkspace } from "./store";

export const askForNewGraph = () => showDialog(<NewGraph />);

function NewGraph() {
  const examples = useLoaded(commands.exampleGraphs).value ?? [];
  const [example, setExample] = useState<string>();
  async function apply(name: string) {
    const made = example ? commands.createFromExample(name, example) : commands.createGraph(name);
    await openGraph((await made).file);
  }
  const help = examples.find(({ name }) => name === example)?.description ?? undefined;
  return (
    <NameDialog title="New graph" verb="Create" apply={apply}>
      <Field name="Start from" help={help}>
        <Select
          clearable
          label="Start from"
          placeholder="A blank graph"
          options={examples.map(({ name }) => name)}
          value={example}
          onChange={setExample}
        />
      </Field>
    </NameDialog>
  );
}

/** A graph opens in its own workspace, which has its connections and its runs. */
export function open({ file, elsewhere }: Pick<GraphEntry, "file" | "elsewhere">) {
  if (elsewhere) openFolder(`${useWorkspace.getState().workspace?.folder}/${file}`);
  else openGraph(file);
}

const allGraphs = () => useWorkspace.getState().workspace?.graphs ?? [];

export function pickGraph() {
  const choices = allGraphs().map((graph) => ({
    name: graph.file,
    icon: <Workflow className="faint" />,
    pick: () => open(graph),
  }));
  showPicker("Go to a graph", choices);
}

function askToRename(file: string) {
  const initial = allGraphs()
    .find((graph) => graph.file === file)
    ?.name.split("/")
    .at(-1);
  async function apply(to: string) {
    await change(() => commands.rename(file, { type: "graph", to }), file);
  }
  showDialog(<NameDialog title={`Rename ${file}`} verb="Rename" initial={initial} apply={apply} />);
}

async function duplicate(file: string) {
  await openGraph((await afterEdits(() => commands.duplicateGraph(file))).file);
}

async function restore(file: string) {
  await openGraph((await commands.restoreGraph(file)).file);
}

export async function pickDeletedGraph() {
  const choices = (await commands.deletedGraphs()).map((file) => ({
    name: file,
    icon: <Trash2 className="faint" />,
    pick: () => restore(file),
  }));
  if (choices.length > 0) showPicker("Restore a deleted graph", choices);
  else showToast({ tone: "done", message: "There is no deleted graph to restore." });
}

async function remove(file: string) {
  const users = await afterEdits(() => commands.deleteGraph(file));
  if (useFocus.getState().trail.some((crumb) => crumb.file === file)) {
    closeRun();
    focus({ ...NOTHING_SELECTED, trail: [] });
  }
  const run = () => restore(file);
  showToast({ tone: "done", message: `${file} is deleted.`, action: { label: "Restore", run } });
  showLeftovers(`These still use ${file}`, users);
}

export function graphCommands(file: string | null) {
  const on = (action: (file: string) => unknown) => file !== null && (() => action(file));
  return {
    renameGraph: { name: "Rename the graph", icon: Pencil, run: on(askToRename) },
    duplicateGraph: { name: "Duplicate the graph", icon: CopyPlus, run: on(duplicate) },
    mermaid: { name: "Copy as Mermaid", icon: FileCode, run: on(copyAsMermaid) },
    deleteGraph: { name: "Delete the graph", icon: Trash2, run: on(remove) },
  } satisfies Record<string, Command>;
}
