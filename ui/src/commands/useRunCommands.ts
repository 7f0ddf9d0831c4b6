import {
  ArrowDownToDot,
  ArrowUpFromDot,
  Bug,
  CircleOff,
  Coins,
  Database,
  FileUp,
  Inbox,
  ListFilter,
  Pause,
  Play,
  RedoDot,
  Scissors,
  Server,
  SkipForward,
  Square,
  StepForward,
  UndoDot,
  Variable,
  X,
} from "lucide-react";
import { commands, type Pace } from "../bindings";
import { isTerminal } from "../canvas/layout";
import { breakOnField } from "../debugger/BreakpointDialog";
import { setMarks, toggleMark } from "../debugger/breakpoints";
import type { Move } from "../debugger/history";
import { commandsFor } from "../debugger/nodeCommands";
import { showNow, travel } from "../debugger/travel";
import { useGraph } from "../editor/store";
import { canResume, resumeRun, startRun } from "../run/actions";
import { closeRun, useRun } from "../run/store";
import { askToOpenDatabase, askToOpenRunFile } from "../runs/files";
import { showInbox } from "../runs/Inbox";
import { showRuns } from "../runs/RunsPage";
import { askToPrune } from "../runs/removal";
import { commandsOn } from "../runs/runCommands";
import { askForServer } from "../runs/ServerDialog";
import { rootFile, useFocus } from "../shell/focus";
import { showPrices } from "../trace/PricesDialog";
import type { Command } from "./command";

export function useRunCommands() {
  const runnable = Boolean(useGraph(useFocus(rootFile))?.outline);
  const nodes = useFocus((state) => state.nodes).filter((name) => !isTerminal(name));
  const lookingBack = useFocus((state) => state.step !== null);
  const head = useRun((run) => run.head);
  const live = head?.controllable ? head.id : undefined;
  // Stopping a run that waits withdraws its questions, so that it can be deleted.
  const stoppable = live ?? (head?.status === "waiting" ? head.id : undefined);
  const resume = (pace: Pace) => canResume() && (() => resumeRun(pace));
  // In the past these keys walk the record, and run nothing.
  const step = (pace: Pace, move: Move) =>
    lookingBack
      ? () => travel(move)
      : resume(pace) || (!head && runnable && move !== "out" && (() => startRun(pace)));
  const on = (key: string) => ({ keys: [key], whileTyping: true });

  return {
    run: {
      name: "Run",
      icon: Play,
      // In an answer form this key reads as "submit", and a second run would repeat the effects.
      ...(head?.resumable ? {} : on("$mod+Enter")),
      run: runnable && !live && (() => startRun("run")),
    },
    resume: { name: "Continue", icon: StepForward, ...on("F5"), run: resume("run") },
    pause: {
      name: "Pause",
      icon: Pause,
      ...on("F6"),
      run: !!live && (() => commands.pauseRun(live)),
    },
    stepOver: { name: "Step", icon: RedoDot, ...on("F10"), run: step("step_over", "over") },
    stepIn: { name: "Step in", icon: ArrowDownToDot, ...on("F11"), run: step("step_in", "in") },
    stepOut: {
      name: "Step out",
      icon: ArrowUpFromDot,
      ...on("Shift+F11"),
      run: step("step_out", "out"),
    },
    stepBack: {
      name: "Step back",
      icon: UndoDot,
      ...on("Shift+F10"),
      run: head && (() => travel("back")),
    },
    now: { name: "Return to now", icon: SkipForward, run: lookingBack && showNow },
    stop: {
      name: "Stop",
      icon: Square,
      ...on("Shift+F5"),
      run: !!stoppable && (() => commands.stopRun(stoppable)),
    },
    ...commandsFor(nodes),
    breakOnField: {
      name: "Pause on a state change",
      icon: Variable,
      run: runnable && (() => breakOnField("")),
    },
    breakOnError: {
      name: "Toggle pausing on an error",
      icon: Bug,
      run: runnable && (() => toggleMark({ type: "error" })),
    },
    clearBreakpoints: { name: "Remove all breakpoints", icon: CircleOff, run: () => setMarks([]) },
    ...commandsOn(head),
    closeRun: { name: "Close the run", icon: X, run: head && closeRun },
    inbox: { name: "Inbox", icon: Inbox, run: showInbox },
    allRuns: { name: "Search the runs", icon: ListFilter, run: showRuns },
    openRunFile: { name: "Open a run file", icon: FileUp, run: askToOpenRunFile },
    openDatabase: { name: "Open another database", icon: Database, run: askToOpenDatabase },
    connectServer: { name: "Connect to a server", icon: Server, run: askForServer },
    prune: { name: "Prune old runs", icon: Scissors, run: askToPrune },
    prices: { name: "Model prices", icon: Coins, run: showPrices },
  } satisfies Record<string, Command>;
}
