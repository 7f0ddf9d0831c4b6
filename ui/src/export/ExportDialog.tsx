import { FolderOpen, Hammer } from "lucide-react";
import { useState } from "react";
import { commands, type ExportReport, type GraphView } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Dialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { Tabs } from "../controls/Tabs";
import { afterEdits } from "../editor/store";
import { Preview } from "../shell/later";
import { BuildLog } from "./BuildLog";
import { startBuild, useBuild } from "./build";
import { Changes, type Decisions, KEEP, OVERWRITE } from "./Changes";

const TABS = ["Code", "Changes", "Build"] as const;

/** Where each graph was last exported to, while the window is open. */
const lastFolders = new Map<string, string>();

export function ExportDialog({ graph }: { graph: GraphView }) {
  const building = useBuild((build) => build.status === "running");
  const [tab, setTab] = useState<(typeof TABS)[number]>(building ? "Build" : "Code");
  const [folder, setFolder] = useState(lastFolders.get(graph.export_folder) ?? graph.export_folder);
  const [runtime, setRuntime] = useState("");
  const [report, setReport] = useState<ExportReport>();
  const [decisions, setDecisions] = useState<Decisions>({});
  const { attempt, error, busy } = useAttempt();

  function moveTo(other: string) {
    setFolder(other);
    setReport(undefined);
    setDecisions({});
  }
  async function browse() {
    moveTo((await commands.pickFolder("Export into an empty folder")) ?? folder);
  }
  async function write() {
    const decided = (decision: string) =>
      Object.keys(decisions).filter((path) => decisions[path] === decision);
    const choices = {
      runtime: runtime.trim() || null,
      keep: decided(KEEP),
      overwrite: decided(OVERWRITE),
    };
    const done = await afterEdits(() => commands.exportGraph(graph.file, folder, choices));
    lastFolders.set(graph.export_folder, done.folder);
    if (done.written) setDecisions({});
    setReport(done);
    setTab("Changes");
    return done;
  }
  async function writeAndBuild() {
    const done = await write();
    if (!done.written) return;
    setTab("Build");
    await startBuild(done.folder);
  }

  const unready = busy || building || !folder.trim();
  return (
    <Dialog title={`Export ${graph.outline?.name} as a Rust crate`} look="wide">
      <div className="bar">
        <Tabs label="Export" tabs={TABS} current={tab} onChange={setTab} />
      </div>
      <div className="export-view" role="tabpanel" aria-label={tab}>
        {tab === "Code" && <Preview file={graph.file} />}
        {tab === "Changes" && (
          <Changes report={report} decisions={decisions} onDecide={setDecisions} />
        )}
        {tab === "Build" && <BuildLog folder={report?.folder ?? folder} />}
      </div>
      <div className="stack padded">
        {error && <Callout tone="error">{error}</Callout>}
        <div className="export-settings">
          <span>Folder</span>
          <div className="row">
            <input
              className="input"
              aria-label="Folder"
              spellCheck={false}
              value={folder}
              onChange={(event) => moveTo(event.target.value)}
            />
            <IconButton icon={FolderOpen} label="Choose a folder" onClick={browse} />
          </div>
          <Button look="primary" disabled={unready} onClick={() => attempt(write)}>
            Write the crate
          </Button>
          <span>Library</span>
          <input
            className="input"
            aria-label="Library"
            spellCheck={false}
            placeholder="Carried in the crate, or as last time. Or give a git URL or a path."
            value={runtime}
            onChange={(event) => setRuntime(event.target.value)}
          />
          <Button icon={Hammer} disabled={unready} onClick={() => attempt(writeAndBuild)}>
            Build and test
          </Button>
        </div>
      </div>
    </Dialog>
  );
}
