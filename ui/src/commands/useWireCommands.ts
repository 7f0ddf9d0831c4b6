import {
  ArrowRightFromLine,
  ArrowRightToLine,
  CornerDownRight,
  GitBranch,
  GitPullRequestArrow,
  MoveRight,
  Pencil,
  Plus,
  Shuffle,
} from "lucide-react";
import { insertOn } from "../canvas/adding";
import { convert, editInPlace, type Joint, reconnect } from "../canvas/connecting";
import { pickNode } from "../canvas/editing";
import { selectionIn } from "../canvas/selection";
import { useDrawing } from "../editor/useDrawing";
import { showMapping } from "../inspector/MappingEditor";
import { useFocus } from "../shell/focus";
import type { Command } from "./command";

/** The commands on the one selected wire. */
export function useWireCommands() {
  const { outline, editable } = useDrawing();
  const focused = useFocus();
  const wires = outline && editable ? selectionIn(outline, focused).wires : [];
  const wire = wires.length === 1 ? wires[0] : undefined;
  const on = outline && wire && { outline, wire };
  const isArm = Boolean(wire?.arms.length);
  const making = (joint: Joint) => on && (() => convert(on.outline, on.wire, joint));
  const hasElse = outline?.branches.some((one) => one.from === wire?.source && one.otherwise);

  function moving(end: "source" | "target") {
    if (!on) return undefined;
    const title = end === "source" ? "Let it start at" : "Let it lead to";
    return () =>
      pickNode(
        title,
        on.outline,
        (name) => {
          const source = end === "source" ? name : on.wire.source;
          const target = end === "target" ? name : on.wire.target;
          reconnect(on.outline, on.wire, source, target);
        },
        end === "source" ? "start" : "end",
      );
  }

  return {
    insertNode: {
      name: "Insert a node",
      icon: Plus,
      run: on && (() => insertOn(on.outline, on.wire)),
    },
    editCondition: {
      name: "Edit the condition",
      icon: Pencil,
      keys: ["F2"],
      run: isArm && (() => editInPlace({ wire: wire?.id })),
    },
    mapFields: {
      name: "Map fields",
      icon: Shuffle,
      keys: ["m"],
      run: wire?.edge && (() => showMapping(wire.source, wire.target)),
    },
    makeCase: {
      name: "Make it a case of a branch",
      icon: GitBranch,
      keys: ["b"],
      run: !isArm && making("case"),
    },
    makeElse: {
      name: "Make it the else of a branch",
      icon: GitPullRequestArrow,
      run: !hasElse && making("else"),
    },
    makeEdge: { name: "Make it a plain edge", icon: MoveRight, run: !wire?.edge && making("edge") },
    makeError: {
      name: "Make it an error edge",
      icon: CornerDownRight,
      keys: ["e"],
      run: !wire?.onError && wire?.source !== "start" && making("error"),
    },
    moveStart: { name: "Change where it starts", icon: ArrowRightFromLine, run: moving("source") },
    moveEnd: {
      name: "Change where it leads",
      icon: ArrowRightToLine,
      keys: ["c"],
      run: moving("target"),
    },
  } satisfies Record<string, Command>;
}
