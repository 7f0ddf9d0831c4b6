// Runs on their way to and from other files: a run file, or another program's database.
import { useState } from "react";
import { commands, type RunSummary } from "../bindings";
import { Button } from "../controls/Button";
import { showDialog } from "../controls/dialog";
import { showToast } from "../controls/toast";
import { refreshRuns, resetRuns } from "../run/list";
import { closeRun } from "../run/store";
import { FormDialog, TextInput } from "../shell/FormDialog";
import { openRun } from "../shell/navigation";
import { shortId } from "./format";

type Props = {
  title: string;
  verb: string;
  help: string;
  /** For a file that is to be written. */
  suggested?: string;
  apply(path: string): Promise<unknown>;
};

function PathDialog({ title, verb, help, suggested, apply }: Props) {
  const [path, setPath] = useState(suggested ?? "");
  const browse = async () => setPath((await commands.pickFile(title, suggested ?? null)) ?? path);
  return (
    <FormDialog
      title={title}
      verb={verb}
      ready={path.trim() !== ""}
      submit={() => apply(path.trim())}
    >
      <div className="row">
        <TextInput
          label="Path"
          placeholder="A full path, or one in the workspace"
          value={path}
          onChange={setPath}
        />
        <Button onClick={browse}>Browse</Button>
      </div>
      <p className="faint">{help}</p>
    </FormDialog>
  );
}

export function askToSaveRun({ id, graph }: RunSummary) {
  async function save(path: string) {
    showToast({ tone: "done", message: `Saved as ${await commands.saveRunFile(id, path)}` });
  }
  showDialog(
    <PathDialog
      title="Save the run as a file"
      verb="Save"
      help="The file holds the run's graphs and every value that passed through it, but no keys."
      suggested={`${graph}-${shortId(id)}.run.db`.replace(/[\\/:]/g, "-")}
      apply={save}
    />,
  );
}

export function askToOpenRunFile() {
  async function open(path: string) {
    const run = await commands.openRunFile(path);
    refreshRuns();
    await openRun(run);
  }
  showDialog(
    <PathDialog
      title="Open a run file"
      verb="Open"
      help="A run that was saved here or on another machine."
      apply={open}
    />,
  );
}

/** Lists the runs of another database or, with null, of the workspace again. */
export async function showDatabase(path: string | null) {
  await commands.openDatabase(path);
  closeRun();
  resetRuns();
}

export function askToOpenDatabase() {
  showDialog(
    <PathDialog
      title="Open another database"
      verb="Open"
      help="The run database of any program that uses the library. Its runs are followed live."
      apply={showDatabase}
    />,
  );
}
