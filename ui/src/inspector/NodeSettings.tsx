import { Braces, ChevronDown, LogIn, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import type { OutlineNode } from "../bindings";
import { deleteSelection } from "../canvas/editing";
import { KindIcon } from "../canvas/KindIcon";
import { CommandButton } from "../commands/CommandButton";
import { useSelectionCommands } from "../commands/useSelectionCommands";
import { Button, IconButton } from "../controls/Button";
import { withCode } from "../controls/withCode";
import { ProblemNotes } from "../editor/Problems";
import { edit } from "../editor/store";
import { isAdvanced } from "../form/FoldingProperties";
import { JsonField } from "../form/JsonField";
import { propertiesOf } from "../form/schema";
import { asObject, jsonOrNull, parseJson, toJson } from "../json/json";
import { enter } from "../shell/navigation";
import { useKind } from "../workspace/store";
import { Branches } from "./Branches";
import { ConfigForm, concerns, type SettingsProps } from "./ConfigForm";
import { PinNote } from "./trials";
import { useSent } from "./useSent";

/** Of the fields that every node has, those that most nodes need. */
const EVERYDAY = ["output", "set"];

export function NodeSettings({ outline, problems, node }: SettingsProps & { node: OutlineNode }) {
  const { name } = node;
  const { rename, tryNode, pin, addCase, connectError } = useSelectionCommands();
  const kind = useKind(node.kind);
  const schema = useMemo(() => asObject(parseJson(kind?.schema ?? "{}")), [kind]);
  const config = useMemo(() => asObject(parseJson(node.config)), [node.config]);
  const [value, setField] = useSent(config, (field, next) =>
    edit({ type: "set_node_field", name, field, value: jsonOrNull(next) }),
  );
  const [raw, setRaw] = useState(false);
  const [everything, setEverything] = useState(false);

  const own = problems.filter((problem) => problem.node === name && !problem.edge);
  const all = propertiesOf(schema);
  const shown = all.filter(
    (field) =>
      everything ||
      EVERYDAY.includes(field.name) ||
      !(field.schema["x-common"] || isAdvanced(field)) ||
      config[field.name] !== undefined,
  );
  const unplaced = own.filter(
    (problem) => raw || !shown.some((field) => concerns(problem, field.name)),
  );

  return (
    <>
      <div className="stack tight">
        <div className="row" style={{ gap: 2 }}>
          <KindIcon kind={node.kind} />
          <h2 className="title grow clip" style={{ marginLeft: 6 }}>
            {name}
          </h2>
          {[tryNode, pin, rename].map((command) => (
            <CommandButton key={command.name} command={command} />
          ))}
          <IconButton
            icon={Braces}
            label="Raw JSON"
            aria-pressed={raw}
            onClick={() => setRaw(!raw)}
          />
          <IconButton
            icon={Trash2}
            label="Delete the node"
            onClick={() => deleteSelection(outline)}
          />
        </div>
        <p className="faint brief" title={kind?.description.replaceAll("`", "")}>
          <code>{node.kind}</code> ·{" "}
          {withCode(
            kind?.description ??
              (node.kind === "rust" ? "Written in Rust." : "Not a kind that Superstep knows."),
          )}
        </p>
        <ProblemNotes problems={unplaced} />
        <PinNote node={name} />
        {node.graphs.map((graph) => (
          <Button key={graph.tool} icon={LogIn} onClick={() => enter(node, graph)}>
            <span className="clip">Enter {graph.tool ?? graph.file}</span>
          </Button>
        ))}
      </div>
      {raw ? (
        <div>
          <JsonField
            label="Node settings"
            value={config}
            onChange={(next) => edit({ type: "configure_node", name, config: toJson(next ?? {}) })}
          />
        </div>
      ) : (
        <div className="stack">
          <ConfigForm
            outline={outline}
            problems={own}
            path={["nodes", name]}
            root={schema}
            properties={shown}
            value={value}
            onChange={setField}
          />
          {shown.length < all.length && (
            <Button icon={ChevronDown} onClick={() => setEverything(true)}>
              Input type, retry and more
            </Button>
          )}
        </div>
      )}
      <Branches outline={outline} problems={problems} from={name} />
      <div className="stack tight">
        <CommandButton command={addCase} look="plain" />
        <CommandButton command={connectError} look="plain" />
      </div>
    </>
  );
}
