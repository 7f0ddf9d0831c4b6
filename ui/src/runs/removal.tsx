import { useState } from "react";
import { commands } from "../bindings";
import { Callout } from "../controls/Callout";
import { confirm, showDialog } from "../controls/dialog";
import { counted } from "../controls/format";
import { showToast } from "../controls/toast";
import { Field } from "../form/Field";
import { ALL_RUNS, refreshRuns } from "../run/list";
import { closeRun, useRun } from "../run/store";
import { FormDialog, TextInput } from "../shell/FormDialog";
import { useLatest } from "../shell/useLatest";

export function askToDelete(runs: { id: string }[], deleted?: () => void) {
  async function remove() {
    const ids = runs.map(({ id }) => id);
    await commands.deleteRuns(ids).finally(refreshRuns);
    if (ids.includes(useRun.getState().id ?? "")) closeRun();
    deleted?.();
  }
  const consequence = "Its steps and its trace go for good. What it did to the outside stays done.";
  confirm(`Delete ${counted(runs.length, "run")}?`, consequence, "Delete", remove);
}

export const askToPrune = () => showDialog(<PruneDialog />);

function wholeNumber(text: string): number | null {
  if (text.trim() === "") return null;
  if (!/^\d{1,9}$/.test(text.trim())) throw new Error(`\`${text}\` is not a whole number.`);
  return Number(text);
}

function PruneDialog() {
  const [days, setDays] = useState("30");
  const [keep, setKeep] = useState("");
  const prune = async (dryRun: boolean) =>
    commands.pruneRuns({ older_than_days: wholeNumber(days), keep: wholeNumber(keep) }, dryRun);
  // The button names a number of runs, so it must never show one counted for other limits.
  const { value: plan, error } = useLatest(`${days} ${keep}`, [], () => prune(true));

  async function submit() {
    const { runs, bytes } = await prune(false);
    refreshRuns();
    const { id } = useRun.getState();
    const found = await commands.listRuns({ ...ALL_RUNS, text: id ?? "", offset: 0, limit: 100 });
    if (!found.runs.some((run) => run.id === id)) closeRun();
    const freed = `${(bytes / 1e6).toFixed(bytes < 1e6 ? 2 : 1)} MB`;
    showToast({ tone: "done", message: `Deleted ${counted(runs, "run")} and freed ${freed}.` });
  }

  return (
    <FormDialog
      title="Prune old runs"
      verb={`Delete ${counted(plan?.runs ?? 0, "run")}`}
      ready={Boolean(plan?.runs)}
      submit={submit}
    >
      <Field name="Older than" note="days">
        <TextInput label="Older than" placeholder="Any age" value={days} onChange={setDays} />
      </Field>
      <Field name="Keep the newest" note="runs">
        <TextInput label="Keep the newest" placeholder="None" value={keep} onChange={setKeep} />
      </Field>
      {error && <Callout tone="error">{error}</Callout>}
      <p className="faint">
        A run that waits is never pruned
        {plan?.kept_waiting ? `, which spares ${counted(plan.kept_waiting, "run")}` : ""}.
      </p>
    </FormDialog>
  );
}
