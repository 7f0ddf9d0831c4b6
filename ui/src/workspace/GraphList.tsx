import { Plus, Workflow } from "lucide-react";
import { commands } from "../bindings";
import { IconButton } from "../controls/Button";
import { showDialog } from "../controls/dialog";
import { NameDialog } from "../controls/NameDialog";
import { showPicker } from "../controls/picker";
import { Section } from "../controls/Section";
import { rootFile, useFocus } from "../shell/focus";
import { openGraph } from "../shell/navigation";
import { useWorkspace } from "./store";

export function askForNewGraph() {
  const apply = async (name: string) => openGraph((await commands.createGraph(name)).file);
  showDialog(<NameDialog title="New graph" verb="Create" apply={apply} />);
}

export function pickGraph() {
  const choices = (useWorkspace.getState().workspace?.graphs ?? []).map(({ file, name }) => ({
    name: file,
    detail: name,
    icon: <Workflow className="faint" />,
    pick: () => openGraph(file),
  }));
  showPicker("Go to a graph", choices);
}

export function GraphList() {
  const graphs = useWorkspace((state) => state.workspace?.graphs) ?? [];
  const open = useFocus(rootFile);
  return (
    <Section
      title="Graphs"
      actions={<IconButton icon={Plus} label="New graph" onClick={askForNewGraph} />}
    >
      <ul className="scroll">
        {graphs.map(({ file, name, dirty }) => (
          <li key={file}>
            <button
              type="button"
              className="list-row"
              title={file}
              aria-current={file === open}
              onClick={() => openGraph(file)}
            >
              <Workflow className="faint" />
              <span className="grow clip">{name}</span>
              {dirty && <span className="unsaved" role="img" aria-label="Unsaved edits" />}
            </button>
          </li>
        ))}
      </ul>
      {graphs.length === 0 && <p className="hint">No graphs in this folder.</p>}
    </Section>
  );
}
