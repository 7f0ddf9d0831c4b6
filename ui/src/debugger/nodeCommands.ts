import { ArrowRightToLine, CircleDot, CircleEqual } from "lucide-react";
import type { Command } from "../commands/command";
import { canRunOn, runTo } from "../run/actions";
import { editBreakpoint } from "./BreakpointDialog";
import { atNode, existing, toggleMark } from "./breakpoints";

/** What the debugger can do with some nodes of the graph on the canvas. */
export function commandsFor(nodes: string[]) {
  const only = nodes.length === 1 && nodes[0];
  const on = (key: string) => ({ keys: [key], whileTyping: true });
  const edit = (name: string) =>
    editBreakpoint(
      atNode(name, !existing(atNode(name)) && existing(atNode(name, "after")) ? "after" : "before"),
    );
  return {
    breakpoint: {
      name: "Toggle breakpoint",
      icon: CircleDot,
      ...on("F9"),
      run: nodes.length > 0 && (() => Promise.all(nodes.map((name) => toggleMark(atNode(name))))),
    },
    editBreakpoint: {
      name: "Breakpoint with a condition",
      icon: CircleEqual,
      ...on("Shift+F9"),
      run: !!only && (() => edit(only)),
    },
    runToNode: {
      name: "Run to this node",
      icon: ArrowRightToLine,
      ...on("$mod+F10"),
      run: !!only && canRunOn() && (() => runTo(atNode(only))),
    },
  } satisfies Record<string, Command>;
}

export const nodeDebugCommands = (node: string): Command[] => Object.values(commandsFor([node]));
