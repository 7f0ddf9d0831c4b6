import { CircleCheck, GitFork, Inbox as InboxIcon, Workflow } from "lucide-react";
import { useState } from "react";
import { type Answer, commands } from "../bindings";
import { Button } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { closeDialog, Dialog, showDialog } from "../controls/dialog";
import { Empty } from "../controls/Empty";
import { formatMoment } from "../controls/format";
import { draftKey } from "../debugger/answers";
import { InterruptForm } from "../debugger/InterruptForm";
import { ALL_RUNS, useRuns, useRunsRevision } from "../run/list";
import { openRun } from "../shell/navigation";
import { useLatest } from "../shell/useLatest";
import { VirtualList } from "../shell/VirtualList";
import { withConsent } from "../trust/withConsent";
import { shortId, valuesIn } from "./format";

type Entry = Awaited<ReturnType<typeof commands.inbox>>[number];

const keyOf = ({ run, interrupt }: Entry) => draftKey(run.id, interrupt);

export const showInbox = () => showDialog(<Inbox />);

/** Every question of every run. Only the user moves on to the next, so no click answers two. */
function Inbox() {
  const { value: entries, error } = useLatest("", [useRunsRevision()], commands.inbox);
  const elsewhere = useRuns(ALL_RUNS).list?.database;
  const [chosen, choose] = useState<string>();
  if (chosen === undefined && entries?.[0]) choose(keyOf(entries[0]));
  const at = entries?.findIndex((entry) => keyOf(entry) === chosen) ?? -1;
  const current = entries?.[at];
  const chooseAt = (index: number) => entries?.[index] && choose(keyOf(entries[index]));
  return (
    <Dialog title={elsewhere ? `Inbox of ${elsewhere}` : "Inbox"} look="page">
      {error && <Callout tone="error">{error}</Callout>}
      {entries?.length === 0 && <Empty icon={InboxIcon}>Nothing is waiting for you.</Empty>}
      {entries?.[0] && (
        <div className="halves inbox">
          <VirtualList
            label="Waiting"
            count={entries.length}
            rowHeight={48}
            current={at}
            onMove={chooseAt}
          >
            {(index) => (
              <Row entry={entries[index]} current={index === at} choose={() => chooseAt(index)} />
            )}
          </VirtualList>
          {current ? (
            <Question key={chosen} {...current} />
          ) : (
            <Empty icon={CircleCheck}>That one is answered. Choose another.</Empty>
          )}
        </div>
      )}
    </Dialog>
  );
}

function Row({ entry, current, choose }: { entry?: Entry; current: boolean; choose(): void }) {
  if (!entry) return null;
  const { run, interrupt } = entry;
  return (
    <button type="button" className="list-row inbox-row" aria-current={current} onClick={choose}>
      <span className="clip">
        <strong>{interrupt.node}</strong>{" "}
        <span className="faint">
          {run.graph}
          {run.parent && ", fork"} <code>{shortId(run.id)}</code>
        </span>
      </span>
      <span className="figure">{formatMoment(run.updated_at)}</span>
      <span className="clip faint">{interrupt.question}</span>
    </button>
  );
}

function Question({ run, interrupt, resumable }: Entry) {
  const answer = (answers: Answer[]) =>
    withConsent(() => commands.resumeRun(run.id, answers, null, "run", "pinned"));
  function open() {
    closeDialog();
    return openRun(run);
  }
  return (
    <div className="stack">
      <div className="row">
        <code>{shortId(run.id)}</code>
        {run.parent && (
          <span className="badge" data-tone="note">
            <GitFork />
            fork of {shortId(run.parent.run)}
          </span>
        )}
        <span className="grow clip faint" title={run.preview}>
          {valuesIn(run.preview)}
        </span>
        <Button look="quiet" icon={Workflow} onClick={open}>
          Open the run
        </Button>
      </div>
      <InterruptForm run={run.id} interrupt={interrupt} resumable={resumable} onAnswer={answer} />
    </div>
  );
}
