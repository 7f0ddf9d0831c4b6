import { Callout } from "../controls/Callout";
import { ALL_RUNS, useRuns } from "../run/list";
import { isServer } from "./ServerDialog";

/** A server's run looks like a trial at the desk, and an answer to it may move real money. */
export function ServerNote() {
  const database = useRuns(ALL_RUNS).list?.database;
  if (!database || !isServer(database)) return null;
  return (
    <Callout tone="warning">
      This run is on <strong>{new URL(database).host}</strong>, and goes on there. To try something
      out, fork it.
    </Callout>
  );
}
