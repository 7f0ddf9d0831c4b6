import { useMemo, useRef, useState } from "react";
import type { Outline } from "../bindings";
import { CodeEditor } from "../controls/CodeEditor";
import { assistance } from "../form/assistance";
import { editInPlace, setCondition } from "./connecting";
import { focusCanvas } from "./selection";
import type { Arm } from "./wires";

/** A branch arm's condition, typed where its label is. */
export function ConditionEditor({ outline, to, arm }: { outline: Outline; to: string; arm: Arm }) {
  const [text, setText] = useState(arm.when ?? "");
  const cancelled = useRef(false);
  const extensions = useMemo(
    () =>
      assistance(["branches", `${arm.branch}`, "cases", `${arm.index}`, "when"], {
        Enter: focusCanvas,
        Escape() {
          cancelled.current = true;
          focusCanvas();
        },
      }),
    [arm.branch, arm.index],
  );
  function leave() {
    editInPlace({});
    if (!cancelled.current) setCondition(outline, to, arm, text);
  }
  return (
    <>
      <CodeEditor
        autoFocus
        label="Condition"
        language="expression"
        extensions={extensions}
        value={text}
        onChange={setText}
        onBlur={leave}
      />
      <p className="faint small">Enter applies it. Leave it empty for else.</p>
    </>
  );
}
