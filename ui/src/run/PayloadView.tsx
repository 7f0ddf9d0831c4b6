import type { ReactNode } from "react";
import { commands, type Payload } from "../bindings";
import { Callout } from "../controls/Callout";
import { ValueView } from "../json/ValueView";
import { useLatest } from "../shell/useLatest";
import { useRun } from "./store";

type Props = { title: string; payload: Payload | null; actions?: ReactNode };

export const jsonOf = async (run: string, { json, key }: Payload) =>
  json ?? commands.runValue(run, key);

/** A value of the open run. A large one stays in Rust until it is shown. */
export function PayloadView({ payload, ...rest }: Props) {
  if (!payload) return null;
  if (payload.json !== null) return <ValueView {...rest} json={payload.json} />;
  return <LargeValue {...rest} payload={payload} />;
}

function LargeValue({ payload, ...rest }: Props & { payload: Payload }) {
  const run = useRun((state) => state.id) ?? "";
  const { value, error } = useLatest(`${run} ${payload.key}`, [], () => jsonOf(run, payload));
  if (error) return <Callout tone="error">{error}</Callout>;
  if (value === undefined) return <p className="faint">Loading…</p>;
  return <ValueView {...rest} json={value} />;
}
