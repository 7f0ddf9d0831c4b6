// Trying one node on its own, and pinning a node's output.
import { type KeyboardEvent, type ReactNode, useRef, useState } from "react";
import { flushSync } from "react-dom";
import { commands, type PinView } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { useAttempt } from "../controls/failure";
import { withCode } from "../controls/withCode";
import { change, inCurrentFile, receiveGraph, usePin } from "../editor/store";
import { commitTyping } from "../form/TextField";
import { formJson, ValueForm } from "../form/ValueForm";
import { parseJson } from "../json/json";
import { watchRun } from "../run/store";
import { currentFile, focus, useFocus } from "../shell/focus";
import { openGraph } from "../shell/navigation";
import { withConsent } from "../trust/withConsent";

export async function askToTry(node: string) {
  const { input_schema, input, basis } = await inCurrentFile((file) =>
    commands.nodeTrial(file, node),
  );
  async function run(value: string) {
    const id = await withConsent(() =>
      inCurrentFile((file) => commands.tryNode(file, node, value)),
    );
    if (id === undefined) return;
    // The trial's root is the node's own graph, even if that was entered from another.
    const now = useFocus.getState();
    if (now.trail.length > 1) await openGraph(currentFile(now) ?? "");
    focus({ nodes: [node], inspector: "Data" });
    await watchRun(id);
    focus({ inspector: "Data" });
  }
  showDialog(
    <ValueDialog
      title={`Try ${node}`}
      verb="Try"
      noun="Input"
      schema={input_schema}
      initial={input}
      apply={run}
    >
      Only this node runs, and it asks before any effect.
      {input !== null && basis && withCode(` The input is from ${basis}.`)}
    </ValueDialog>,
  );
}

export async function askToPin(node: string, pin?: PinView) {
  const { output_schema, output } = await inCurrentFile((file) => commands.nodeTrial(file, node));
  const apply = (value: string) => change((file) => commands.pinNode(file, node, value));
  showDialog(
    <ValueDialog
      title={`Pin ${node}`}
      verb="Pin"
      noun="Output"
      schema={output_schema}
      initial={pin?.output ?? output}
      apply={apply}
    >
      Runs in the studio skip this node and go on with this output. The graph's file, the command
      line and exports never see it.
    </ValueDialog>,
  );
}

export async function unpin({ file, node }: PinView) {
  await change(() => commands.pinNode(file, node, null), file);
  // The graph on the canvas also lists the pins of the graphs that it uses.
  await inCurrentFile((shown) => commands.openGraph(shown).then(receiveGraph));
}

export function PinNote({ node }: { node: string }) {
  const pin = usePin(node);
  if (!pin) return null;
  return (
    <Callout tone={pin.stale ? "warning" : "note"}>
      <div className="stack tight">
        {withCode(pin.stale ? `Its pin is stale: ${pin.stale}` : "Its output is pinned.")}
        <code className="clip">{pin.output.slice(0, 200)}</code>
        <div>
          <Button onClick={() => unpin(pin)}>Unpin</Button>
        </div>
      </div>
    </Callout>
  );
}

type Props = {
  title: string;
  verb: string;
  noun: string;
  schema: string;
  initial: string | null;
  apply(json: string): Promise<unknown>;
  children: ReactNode;
};

function ValueDialog({ title, verb, noun, schema, initial, apply, children }: Props) {
  const [value, setValue] = useState(initial === null ? undefined : parseJson(initial));
  const { attempt, error, busy } = useAttempt();
  const submit = () => attempt(async () => apply(formJson(schema, value)).then(closeDialog));
  const button = useRef<HTMLButtonElement>(null);
  function submitByKey({ key, ctrlKey, metaKey }: KeyboardEvent) {
    if (key !== "Enter" || !(ctrlKey || metaKey)) return;
    flushSync(commitTyping);
    button.current?.click();
  }
  return (
    <Dialog title={title}>
      <div
        data-form
        className="stack padded scroll"
        style={{ flex: "auto" }}
        onKeyDownCapture={submitByKey}
      >
        <p className="faint">{children}</p>
        <ValueForm title={noun} schema={schema} value={value} onChange={setValue} />
        {error && <Callout tone="error">{error}</Callout>}
      </div>
      <footer className="actions">
        <Button onClick={closeDialog}>Cancel</Button>
        <Button ref={button} look="primary" disabled={busy} onClick={submit}>
          {verb}
        </Button>
      </footer>
    </Dialog>
  );
}
