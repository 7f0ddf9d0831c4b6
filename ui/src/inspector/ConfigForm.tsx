import { useMemo } from "react";
import type { Outline, Problem } from "../bindings";
import { ProblemNotes } from "../editor/Problems";
import { FilePath } from "../form/FilePath";
import { FormScope, Properties } from "../form/SchemaField";
import { type Property, propertiesOf, resolve } from "../form/schema";
import { asObject, type Json, type JsonObject, parseJson } from "../json/json";
import { currentFile, useFocus } from "../shell/focus";
import { useWorkspace } from "../workspace/store";
import { editors } from "./editors";

export type SettingsProps = { outline: Outline; problems: Problem[] };

/** Whether a problem is about a field or something inside it. */
export const concerns = ({ field }: Problem, name: string) => field?.split(/[.[]/)[0] === name;

/** The path to `file` from the folder that holds `from`. */
export function relativePath(from: string, file: string): string {
  const [folders, target] = [from.split("/").slice(0, -1), file.split("/")];
  while (folders.length > 0 && folders[0] === target[0]) {
    folders.shift();
    target.shift();
  }
  return [...folders.map(() => ".."), ...target].join("/");
}

type Props = SettingsProps & {
  /** Where in the file the record is. */
  path: string[];
  root: JsonObject;
  properties: Property[];
  value: JsonObject;
  onChange: (name: string, value: Json | undefined) => void;
};

/** Settings of the graph file, with the workspace's names on offer and problems under their fields. */
export function ConfigForm({ outline, problems, path, root, ...form }: Props) {
  const workspace = useWorkspace((state) => state.workspace);
  const file = useFocus(currentFile) ?? "";
  const scope = useMemo(() => {
    const named = (section: string) =>
      workspace?.connections.filter((one) => one.section === section).map(({ name }) => name) ?? [];
    const others = workspace?.graphs.filter((graph) => graph.file !== file) ?? [];
    const names = {
      type: [...outline.type_names, ...outline.type_names.map((name) => `${name}[]`)],
      graph: others.map((graph) => relativePath(file, graph.file)),
      model: named("models"),
      http: named("http"),
      database: named("databases"),
      mcp: named("mcp"),
      node_name: outline.nodes.map(({ name }) => name),
      tools_node: outline.nodes.filter(({ kind }) => kind === "tools").map(({ name }) => name),
    };
    const state = asObject(parseJson(outline.state.schema));
    const fields = propertiesOf(resolve(state, state)).map(({ name }) => name);
    return { root, names, editors, keys: { set: fields, append: fields } };
  }, [root, outline, workspace, file]);
  const notesOf = (name: string) => (
    <ProblemNotes ofField problems={problems.filter((one) => concerns(one, name))} />
  );
  return (
    <FormScope value={scope}>
      <FilePath value={path}>
        <Properties {...form} notesOf={notesOf} />
      </FilePath>
    </FormScope>
  );
}
