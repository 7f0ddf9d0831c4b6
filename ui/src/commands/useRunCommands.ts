import {
  ArrowDownToDot,
  ArrowUpFromDot,
  CircleDot,
  CircleOff,
  Pause,
  Play,
  RedoDot,
  Square,
  StepForward,
  UndoDot,
  X,
} from "lucide-react";
import { commands, type Pace } from "../bindings";
import { isTerminal } from "../canvas/layout";
import { setBreakpoints, toggleBreakpoint } from "../debugger/breakpoints";
import { stepBack } from "../debugger/Timeline";
import { useGraph } from "../editor/store";
import { resumeRun, startRun } from "../run/actions";
import { closeRun, useRun } from "../run/store";
import { rootFile, useFocus } from "../shell/focus";
import type { Command } from "./command";

export function useRunCommands() {
  const runnable = Boolean(useGraph(useFocus(rootFile))?.outline);
  const nodes = useFocus((state) => state.nodes).filter((name) => !isTerminal(name));
  const head = useRun((run) => run.head);
  const live = head?.controllable ? head.id : undefined;
  // A question is answered only by its own form's button, never by a key that means "go on".
  const resumable = head?.resumable && head.status !== "waiting";
  const resume = (pace: Pace) => resumable && (() => resumeRun(pace));
  const step = (pace: Pace) => resume(pace) || (!head && runnable && (() => startRun(pace)));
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
    stepOver: { name: "Step", icon: RedoDot, ...on("F10"), run: step("step_over") },
    stepIn: { name: "Step in", icon: ArrowDownToDot, ...on("F11"), run: step("step_in") },
    stepOut: {
      name: "Step out",
      icon: ArrowUpFromDot,
      ...on("Shift+F11"),
      run: resume("step_out"),
    },
    stepBack: {
      name: "Look back a step",
      icon: UndoDot,
      ...on("Shift+F10"),
      run: head && stepBack,
    },
    stop: {
      name: "Stop",
      icon: Square,
      ...on("Shift+F5"),
      run: !!live && (() => commands.stopRun(live)),
    },
    breakpoint: {
      name: "Toggle breakpoint",
      icon: CircleDot,
      ...on("F9"),
      run: nodes.length > 0 && (() => nodes.forEach(toggleBreakpoint)),
    },
    clearBreakpoints: {
      name: "Remove all breakpoints",
      icon: CircleOff,
      run: () => setBreakpoints([]),
    },
    closeRun: { name: "Close the run", icon: X, run: head && closeRun },
  } satisfies Record<string, Command>;
}
