import { useWireValue } from "../canvas/overlay";

/** The start of the value that waits on a wire. */
export function WireValue({ wire }: { wire: string }) {
  const value = useWireValue(wire);
  return (
    <code className="wire-value clip" title={value}>
      {value}
    </code>
  );
}
