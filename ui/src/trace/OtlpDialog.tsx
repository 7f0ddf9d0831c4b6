import { useState } from "react";
import { commands } from "../bindings";
import { Checkbox } from "../controls/Checkbox";
import { showDialog } from "../controls/dialog";
import { counted } from "../controls/format";
import { showToast } from "../controls/toast";
import { Field } from "../form/Field";
import { FormDialog, TextInput } from "../shell/FormDialog";

const REMEMBERED = "otlp-endpoint";

export const askToExportTrace = (run: string) => showDialog(<OtlpDialog run={run} />);

function OtlpDialog({ run }: { run: string }) {
  const [endpoint, setEndpoint] = useState(
    sessionStorage.getItem(REMEMBERED) ?? "http://localhost:4318",
  );
  // Never remembered: each run's content leaves only when someone says so.
  const [content, setContent] = useState(false);
  async function send() {
    const spans = await commands.exportOtlp(run, endpoint.trim(), content);
    sessionStorage.setItem(REMEMBERED, endpoint);
    showToast({ tone: "done", message: `Sent ${counted(spans, "span")}.` });
  }
  return (
    <FormDialog
      title="Send the trace over OTLP"
      verb="Send"
      ready={endpoint.trim() !== ""}
      submit={send}
    >
      <Field name="Endpoint" help="A receiver of OTLP over HTTP, such as a collector or Jaeger.">
        <TextInput label="Endpoint" value={endpoint} onChange={setEndpoint} />
      </Field>
      <Checkbox
        label="Include messages, inputs and outputs"
        checked={content}
        onChange={() => setContent(!content)}
      />
    </FormDialog>
  );
}
