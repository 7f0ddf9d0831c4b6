import { Braces, Pencil } from "lucide-react";
import { useState } from "react";
import type { Moment } from "../bindings";
import { Button } from "../controls/Button";
import { counted } from "../controls/format";
import { ValueView } from "../json/ValueView";
import { useRun } from "../run/store";
import { currentPath, useFocus } from "../shell/focus";
import { showRunEditor } from "./EditDialog";
import { Provenance } from "./Provenance";
import { Watches } from "./Watches";
import { WithMoment } from "./WithMoment";

export function StatePanel() {
  const graph = useFocus(currentPath);
  return (
    <WithMoment
      icon={Braces}
      idle="A run's state appears here. Click a field to see what wrote it."
    >
      {(moment) => <State key={graph} moment={moment} />}
    </WithMoment>
  );
}

function State({ moment }: { moment: Moment }) {
  const [picked, onPick] = useState<string[]>();
  const isNow = useFocus(({ step }) => step === null);
  const number = useRun(({ steps }) => steps[moment.step ?? -1]?.number ?? 0);
  const edits = useRun(({ head }) => head?.edits ?? 0);
  const now = edits > 0 ? `State, with ${counted(edits, "edit")}` : "State";
  return (
    <div className="columns">
      <ValueView
        title={isNow ? now : `State after step ${number}`}
        json={moment.state}
        annotations={{ changes: moment.changes, picked, onPick }}
        actions={
          moment.editable && (
            <Button look="quiet" icon={Pencil} onClick={() => showRunEditor()}>
              Edit
            </Button>
          )
        }
      />
      {picked ? <Provenance field={picked} close={() => onPick(undefined)} /> : <Watches />}
    </div>
  );
}
