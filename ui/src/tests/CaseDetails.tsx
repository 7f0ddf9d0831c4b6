import { Crosshair, ListChecks, Play, Sparkles, Trash2 } from "lucide-react";
import { commands } from "../bindings";
import { IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { confirm } from "../controls/dialog";
import { counted } from "../controls/format";
import { Section } from "../controls/Section";
import { OUTLINES } from "../debugger/breakpoints";
import { Diff } from "../json/Changes";
import { useFocus } from "../shell/focus";
import { locate } from "../shell/locate";
import { goTo, openGraph, select } from "../shell/navigation";
import { askForAssertions } from "./saving";
import { caseChanged, keyOf, runCases, useTests } from "./store";
import type { Case } from "./TestsPanel";

async function reveal(graph: string, path: string) {
  await openGraph(graph);
  const [root] = useFocus.getState().trail;
  if (!root) return;
  const { trail, node } = await locate(path, root, OUTLINES.current);
  await goTo(trail);
  select(node ? [node] : []);
}

export function CaseDetails({ test }: { test: Case }) {
  const { file, graph, name, models, tools, answers, asserts } = test;
  const verdict = useTests(({ verdicts }) => verdicts[keyOf(test)]);
  const busy = useTests(({ queue }) => queue.length > 0);
  const failure = verdict?.failure;
  const node = failure?.node;
  const remove = () =>
    confirm(`Delete ${name}?`, `The case is taken out of ${file}.`, "Delete", () =>
      commands.deleteTest(file, name).then(() => caseChanged(test)),
    );
  return (
    <Section
      title={name}
      actions={
        <>
          <IconButton
            icon={Play}
            label="Run this test"
            disabled={busy}
            onClick={() => runCases([test])}
          />
          <IconButton
            icon={Sparkles}
            label="Run it against the live model"
            disabled={busy}
            onClick={() => runCases([test], true)}
          />
          <IconButton
            icon={ListChecks}
            label="Edit its assertions"
            onClick={() => askForAssertions(test, asserts)}
          />
          <IconButton icon={Trash2} label="Delete this test" onClick={remove} />
        </>
      }
    >
      <div className="stack tight">
        {failure && (
          <Callout
            tone="error"
            actions={
              node && (
                <IconButton
                  icon={Crosshair}
                  label={`Go to ${node}`}
                  onClick={() => reveal(graph, node)}
                />
              )
            }
          >
            {failure.message}
          </Callout>
        )}
        {failure && (failure.expected ?? failure.actual) !== null && (
          <div>
            <p className="faint small">− expected, + actual</p>
            <Diff before={failure.expected} after={failure.actual} />
          </div>
        )}
        {verdict?.skipped && <p>Skipped: this case runs only against the live model.</p>}
        <p className="faint">
          Replays {counted(models, "model call")}, {counted(tools, "other call")} and{" "}
          {counted(answers, "answer")}. It fires no effect.
        </p>
        {[...new Set(asserts)].map((assertion) => (
          <code key={assertion} className="prose">
            {assertion}
          </code>
        ))}
      </div>
    </Section>
  );
}
