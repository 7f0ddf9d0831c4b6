import { useState } from "react";
import { commands, type RunSummary } from "../bindings";
import { showDialog } from "../controls/dialog";
import { Field } from "../form/Field";
import { shortId } from "../runs/format";
import { FormDialog, TextInput } from "../shell/FormDialog";
import { focus } from "../shell/focus";
import { CodeEditor } from "../shell/later";
import { type CaseId, caseChanged } from "./store";

const nameFor = ({ id, parent }: RunSummary) => `${parent ? "fork" : "run"} ${shortId(id)}`;

const linesOf = (text: string) => text.split("\n").flatMap((line) => line.trim() || []);

export async function saveAsTest(run: RunSummary, name = nameFor(run), asserts: string[] = []) {
  caseChanged(await commands.saveAsTest(run.id, name, asserts));
  focus({ panel: "Tests" });
}

export const askToSaveTest = (run: RunSummary) => showDialog(<SaveDialog run={run} />);

export const askForAssertions = (id: CaseId, asserts: string[]) =>
  showDialog(<AssertionsDialog id={id} asserts={asserts} />);

function SaveDialog({ run }: { run: RunSummary }) {
  const [name, setName] = useState(nameFor(run));
  const [text, setText] = useState("");
  return (
    <FormDialog
      title="Save as a test"
      verb="Save"
      ready={name.trim() !== ""}
      submit={() => saveAsTest(run, name.trim(), linesOf(text))}
    >
      <Field name="Name">
        <TextInput label="Name" value={name} onChange={setName} />
      </Field>
      <Assertions value={text} onChange={setText} />
    </FormDialog>
  );
}

function AssertionsDialog({ id, asserts }: { id: CaseId; asserts: string[] }) {
  const [text, setText] = useState(asserts.map((one) => one.replaceAll("\n", " ")).join("\n"));
  async function save() {
    await commands.setTestAsserts(id.file, id.name, linesOf(text));
    caseChanged(id);
  }
  return (
    <FormDialog title={id.name} verb="Save" submit={save}>
      <Assertions value={text} onChange={setText} />
    </FormDialog>
  );
}

function Assertions(text: { value: string; onChange(text: string): void }) {
  return (
    <Field
      name="Assertions"
      note="one on a line"
      help="Each must be true. They see `input`, `output`, `state`, `error`, `path`, `effects` and `nodes`."
    >
      <CodeEditor label="Assertions" language="expression" {...text} />
    </Field>
  );
}
