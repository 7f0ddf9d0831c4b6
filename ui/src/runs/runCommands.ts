import {
  FileDown,
  FlaskConical,
  GitCompareArrows,
  GitFork,
  ListChecks,
  Send,
  Trash2,
} from "lucide-react";
import type { RunHead } from "../bindings";
import type { Command } from "../commands/command";
import { stepInView } from "../debugger/travel";
import { showFork } from "../fork/ForkDialog";
import { askToSaveTest, saveAsTest } from "../tests/saving";
import { askToExportTrace } from "../trace/OtlpDialog";
import { askToSaveRun } from "./files";
import { showRunsToCompare } from "./RunsPage";
import { askToDelete } from "./removal";

/** What can be done with the open run as a whole. */
export function commandsOn(head: RunHead | null) {
  const still = head?.status !== "running" && head;
  const asks = head?.status === "waiting" && head.interrupts.every(({ kind }) => kind !== "effect");
  const testable =
    head?.file != null && (head.status === "completed" || head.status === "failed" || asks);
  return {
    fork: {
      name: "Fork the run",
      icon: GitFork,
      keys: ["$mod+Shift+f"],
      run: head?.forkable && (() => showFork(stepInView())),
    },
    compare: {
      name: "Compare with another run",
      icon: GitCompareArrows,
      run: head && (() => showRunsToCompare(head)),
    },
    saveAsTest: {
      name: "Save as a test",
      icon: FlaskConical,
      run: testable && (() => saveAsTest(head)),
    },
    saveAsNamedTest: {
      name: "Save as a test with assertions",
      icon: ListChecks,
      run: testable && (() => askToSaveTest(head)),
    },
    saveRun: {
      name: "Save the run as a file",
      icon: FileDown,
      run: head && (() => askToSaveRun(head)),
    },
    exportTrace: {
      name: "Send the trace over OTLP",
      icon: Send,
      run: head && (() => askToExportTrace(head.id)),
    },
    deleteRun: { name: "Delete the run", icon: Trash2, run: still && (() => askToDelete([still])) },
  } satisfies Record<string, Command>;
}
