import { X } from "lucide-react";
import { useState } from "react";
import { commands } from "../bindings";
import { IconButton } from "../controls/Button";
import { Section } from "../controls/Section";
import { withCode } from "../controls/withCode";
import { Inline } from "../json/JsonTree";
import { useLatest } from "../shell/useLatest";
import { setWatches, useWatches } from "./breakpoints";
import { ExpressionInput } from "./ExpressionInput";
import { useViewpoint } from "./moment";

/** Expressions that are worked out again for every step in view. */
export function Watches() {
  const watches = useWatches();
  const [typed, setTyped] = useState("");
  const { run, step, place, subject, version } = useViewpoint();
  const { value: results, error } = useLatest(subject, [version, watches], async () => {
    const values =
      run && watches.length > 0 ? await commands.evaluate(run, step, place, watches) : [];
    return new Map(watches.map((watch, index) => [watch, values[index]]));
  });
  return (
    <Section title="Watch">
      <ul>
        {watches.map((watch) => {
          const result = results?.get(watch);
          return (
            <li key={watch} className="watch with-tools">
              <code className="prose json-key">{watch}</code>
              {result?.type === "value" ? (
                <Inline json={result.json} />
              ) : (
                <span className="faint small prose">
                  {withCode(result?.message ?? error ?? "")}
                </span>
              )}
              <IconButton
                icon={X}
                label={`Stop watching ${watch}`}
                onClick={() => setWatches(watches.filter((other) => other !== watch))}
              />
            </li>
          );
        })}
      </ul>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          if (typed.trim()) setWatches([...watches, typed.trim()]);
          setTyped("");
        }}
      >
        <ExpressionInput
          label="Watch an expression"
          placeholder="Add an expression"
          value={typed}
          onChange={setTyped}
        />
      </form>
    </Section>
  );
}
