import { Circle, FlaskConical, Play, RefreshCw, Square } from "lucide-react";
import { useState } from "react";
import { type CaseView, commands } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { Empty } from "../controls/Empty";
import { counted, formatDuration } from "../controls/format";
import { StatusIcon } from "../controls/Status";
import { useLatest } from "../shell/useLatest";
import { VirtualList } from "../shell/VirtualList";
import { useWorkspace } from "../workspace/store";
import { CaseDetails } from "./CaseDetails";
import { cancelTests, keyOf, runCases, useTests } from "./store";

export type Case = CaseView & { file: string; graph: string };

export function TestsPanel() {
  const { revision, chosen, verdicts, queue } = useTests();
  const workspace = useWorkspace((state) => state.workspace);
  const [reloads, setReloads] = useState(0);
  const { value: files, error } = useLatest(
    workspace?.folder ?? "",
    [revision, reloads, workspace],
    async () => (workspace ? commands.listTests() : []),
  );
  if (error) return <Callout tone="error">{error}</Callout>;
  if (!files) return null;

  const cases = files.flatMap(({ file, graph, cases }) =>
    cases.map((one): Case => ({ ...one, file, graph })),
  );
  const at = Math.max(
    0,
    cases.findIndex((one) => keyOf(one) === chosen),
  );
  const current = cases[at];
  const choose = (index: number) =>
    useTests.setState({ chosen: cases[index] && keyOf(cases[index]) });
  const results = cases.map((one) => verdicts[keyOf(one)]);
  const [passed, failed] = [
    results.filter((one) => one?.passed && !one.skipped),
    results.filter((one) => one?.failure),
  ];
  const summary = [
    counted(cases.length, "case"),
    passed.length > 0 && `${passed.length} passed`,
    failed.length > 0 && `${failed.length} failed`,
    queue.length > 0 && `${queue.length} to go`,
  ];
  return (
    <>
      <div className="subbar">
        {queue.length > 0 ? (
          <Button look="quiet" icon={Square} onClick={cancelTests}>
            Cancel
          </Button>
        ) : (
          <Button look="quiet" icon={Play} disabled={!current} onClick={() => runCases(cases)}>
            Run all tests
          </Button>
        )}
        <span className="figure usage grow" role="status">
          {summary.filter(Boolean).join(", ")}
        </span>
        <IconButton
          icon={RefreshCw}
          label="Read the test files again"
          onClick={() => setReloads(reloads + 1)}
        />
      </div>
      {files.map(
        ({ file, error }) =>
          error && <Callout key={file} tone="error">{`${file}: ${error}`}</Callout>,
      )}
      {current ? (
        <div className="columns tests">
          <VirtualList
            label="Cases"
            count={cases.length}
            rowHeight={26}
            current={at}
            onMove={choose}
          >
            {(index) => (
              <CaseRow test={cases[index]} current={index === at} choose={() => choose(index)} />
            )}
          </VirtualList>
          <CaseDetails test={current} />
        </div>
      ) : (
        <Empty icon={FlaskConical}>
          Open a finished run and choose Save as a test. It replays offline.
        </Empty>
      )}
    </>
  );
}

function CaseRow({ test, current, choose }: { test?: Case; current: boolean; choose(): void }) {
  const key = test ? keyOf(test) : "";
  const verdict = useTests(({ verdicts }) => verdicts[key]);
  const running = useTests(({ queue }) => queue[0] === key);
  if (!test) return null;
  const status = verdict && (verdict.skipped ? "skipped" : verdict.passed ? "done" : "failed");
  const shown = running ? "running" : status;
  return (
    <button
      type="button"
      className="list-row"
      aria-current={current}
      data-case={test.name}
      data-verdict={shown}
      onClick={choose}
    >
      {shown ? <StatusIcon status={shown} /> : <Circle className="faint" />}
      <span className="clip">{test.name}</span>
      <span className="grow clip faint small">{test.file.replace(/\.test\.json$/, "")}</span>
      <span className="figure">
        {verdict && !verdict.skipped && formatDuration(verdict.duration_ms ?? 0)}
      </span>
    </button>
  );
}
