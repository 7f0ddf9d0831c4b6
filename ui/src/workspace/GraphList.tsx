import { FolderOpen, Plus, Workflow } from "lucide-react";
import { commands, type GraphEntry } from "../bindings";
import { IconButton } from "../controls/Button";
import { showDialog } from "../controls/dialog";
import { NameDialog } from "../controls/NameDialog";
import { showPicker } from "../controls/picker";
import { Section } from "../controls/Section";
import { rootFile, useFocus } from "../shell/focus";
import { openGraph } from "../shell/navigation";
import { openFolder } from "./actions";
import { useWorkspace } from "./store";

export function askForNewGraph() {
  const apply = async (name: string) => openGraph((await commands.createGraph(name)).file);
  showDialog(<NameDialog title="New graph" verb="Create" apply={apply} />);
}

/** A graph opens in its own workspace, which has its connections and its runs. */
function open({ file, elsewhere }: Pick<GraphEntry, "file" | "elsewhere">) {
  if (elsewhere) openFolder(`${useWorkspace.getState().workspace?.folder}/${file}`);
  else openGraph(file);
}

export function pickGraph() {
  const choices = (useWorkspace.getState().workspace?.graphs ?? []).map(
    ({ file, name, elsewhere }) => ({
      name: file,
      detail: name,
      icon: <Workflow className="faint" />,
      pick: () => open({ file, elsewhere }),
    }),
  );
  showPicker("Go to a graph", choices);
}

export function GraphList() {
  const graphs = useWorkspace((state) => state.workspace?.graphs) ?? [];
  const current = useFocus(rootFile);
  return (
    <Section
      title="Graphs"
      actions={<IconButton icon={Plus} label="New graph" onClick={askForNewGraph} />}
    >
      <ul className="scroll">
        {graphs.map(({ file, name, dirty, elsewhere }) => (
          <li key={file}>
            <button
              type="button"
              className="list-row"
              title={file}
              aria-current={file === current}
              onClick={() => open({ file, elsewhere })}
            >
              <Workflow className="faint" />
              <span className="grow clip">{name}</span>
              {elsewhere && (
                <FolderOpen className="faint" role="img" aria-label="Opens its own workspace" />
              )}
              {dirty && <span className="unsaved" role="img" aria-label="Unsaved edits" />}
            </button>
          </li>
        ))}
      </ul>
      {graphs.length === 0 && <p className="hint">No graphs in this folder.</p>}
    </Section>
  );
}
