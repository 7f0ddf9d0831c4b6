import { useCallback } from "react";
import { commands, type Payload } from "../bindings";
import { Callout } from "../controls/Callout";
import { useLoaded } from "../controls/useLoaded";
import { ValueView } from "../json/ValueView";
import { useRun } from "./store";

type Props = { title: string; payload: Payload | null };

/** A value of the open run. A large one stays in Rust until it is shown. */
export function PayloadView({ title, payload }: Props) {
  if (!payload) return null;
  if (payload.json !== null) return <ValueView title={title} json={payload.json} />;
  return <LargeValue key={payload.key} title={title} valueKey={payload.key} />;
}

function LargeValue({ title, valueKey }: { title: string; valueKey: number }) {
  const run = useRun((state) => state.id) ?? "";
  const { value, error } = useLoaded(
    useCallback(() => commands.runValue(run, valueKey), [run, valueKey]),
  );
  if (error) return <Callout tone="error">{error}</Callout>;
  return value === undefined ? (
    <p className="faint">Loading…</p>
  ) : (
    <ValueView title={title} json={value} />
  );
}
