import { Plus } from "lucide-react";
import { useState } from "react";
import { commands } from "../bindings";
import { Button } from "../controls/Button";
import { showDialog } from "../controls/dialog";
import { FormDialog, TextInput } from "../shell/FormDialog";

type Typed = { model: string; input: string; cached: string; output: string };

const BLANK: Typed = { model: "", input: "", cached: "", output: "" };

export async function showPrices() {
  const rows = (await commands.prices()).map(({ model, input, cached_input, output }) => ({
    model,
    cached: `${cached_input ?? ""}`,
    input: `${input ?? ""}`,
    output: `${output ?? ""}`,
  }));
  showDialog(<PricesDialog initial={rows.length > 0 ? rows : [BLANK]} />);
}

function priceIn(text: string): number | null {
  if (text.trim() === "") return null;
  if (!Number.isFinite(Number(text))) throw new Error(`\`${text}\` is not a number, such as 0.25.`);
  return Number(text);
}

function PricesDialog({ initial }: { initial: Typed[] }) {
  const [rows, setRows] = useState(initial);
  const save = async () =>
    commands.savePrices(
      rows
        .filter(({ input, output }) => `${input}${output}`.trim() !== "")
        .map(({ model, input, cached, output }) => ({
          model: model.trim(),
          cached_input: priceIn(cached),
          input: priceIn(input),
          output: priceIn(output),
        })),
    );
  return (
    <FormDialog
      title="Model prices"
      verb="Save"
      look="roomy"
      submit={save}
      aside={() => (
        <Button look="quiet" icon={Plus} onClick={() => setRows([...rows, BLANK])}>
          Add a model
        </Button>
      )}
    >
      <div className="stack tight">
        <div className="prices heading">
          <span>Model</span>
          <span>Input</span>
          <span>Cached input</span>
          <span>Output</span>
        </div>
        {rows.map((row, index) => {
          const field = (name: keyof Typed) => ({
            value: row[name],
            onChange: (text: string) => setRows(rows.with(index, { ...row, [name]: text })),
          });
          return (
            // biome-ignore lint/suspicious/noArrayIndexKey: a row's name is being typed
            <div key={index} className="prices">
              <TextInput label={`Model ${index + 1}`} {...field("model")} />
              <TextInput label={`Input price of ${row.model}`} {...field("input")} />
              <TextInput
                label={`Cached input price of ${row.model}`}
                placeholder={row.input}
                {...field("cached")}
              />
              <TextInput label={`Output price of ${row.model}`} {...field("output")} />
            </div>
          );
        })}
      </div>
      <p className="faint">
        For a million tokens, in your own currency. They are kept in{" "}
        <code>superstep.prices.json</code> and apply to past runs too.
      </p>
    </FormDialog>
  );
}
