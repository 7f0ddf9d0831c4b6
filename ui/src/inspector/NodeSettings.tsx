import { Braces, ChevronDown, CornerDownRight, LogIn, Pencil, Trash2 } from "lucide-react";
import { useMemo, useState } from "react";
import type { OutlineNode } from "../bindings";
import { askToConnect, askToRename, deleteSelection } from "../canvas/editing";
import { KindIcon } from "../canvas/KindIcon";
import { Button, IconButton } from "../controls/Button";
import { withCode } from "../controls/withCode";
import { edit } from "../editor/store";
import { isAdvanced } from "../form/FoldingProperties";
import { JsonField } from "../form/JsonField";
import { propertiesOf } from "../form/schema";
import { asObject, type Json, type JsonObject, jsonOrNull, parseJson, toJson } from "../json/json";
import { enter } from "../shell/navigation";
import { useKind } from "../workspace/store";
import { Branches } from "./Branches";
import { ConfigForm, concerns, ProblemNotes, type SettingsProps } from "./ConfigForm";

export function NodeSettings({ outline, problems, node }: SettingsProps & { node: OutlineNode }) {
  const { name } = node;
  const kind = useKind(node.kind);
  const schema = useMemo(() => asObject(parseJson(kind?.schema ?? "{}")), [kind]);
  const config = useMemo(() => asObject(parseJson(node.config)), [node.config]);
  const [sent, setSent] = useState<JsonObject>();
  const [raw, setRaw] = useState(false);
  const [everything, setEverything] = useState(false);

  const own = problems.filter((problem) => problem.node === name && !problem.edge);
  const all = propertiesOf(schema);
  const shown = all.filter(
    (field) =>
      everything ||
      !(field.schema["x-common"] || isAdvanced(field)) ||
      config[field.name] !== undefined,
  );
  const unplaced = own.filter(
    (problem) => raw || !shown.some((field) => concerns(problem, field.name)),
  );
  // Leaving one field of a list and clicking the next are two edits, and the second must build on
  // the first before Rust has answered it.
  async function setField(field: string, value: Json | undefined) {
    const sending = edit({ type: "set_node_field", name, field, value: jsonOrNull(value) });
    const latest = { [field]: value };
    if (typeof value === "object") setSent(latest);
    await sending.finally(() => setSent((now) => (now === latest ? undefined : now)));
  }

  return (
    <>
      <div className="stack tight">
        <div className="row" style={{ gap: 2 }}>
          <KindIcon kind={node.kind} />
          <h2 className="title grow clip" style={{ marginLeft: 6 }}>
            {name}
          </h2>
          <IconButton icon={Pencil} label="Rename the node" onClick={() => askToRename(name)} />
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
        <p className="faint">
          <code>{node.kind}</code> ·{" "}
          {withCode(
            kind?.description ??
              (node.kind === "rust" ? "Written in Rust." : "Not a kind that Superstep knows."),
          )}
        </p>
        <ProblemNotes problems={unplaced} />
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
            onChange={(value) =>
              edit({ type: "configure_node", name, config: toJson(value ?? {}) })
            }
          />
        </div>
      ) : (
        <div className="stack">
          <ConfigForm
            outline={outline}
            problems={own}
            root={schema}
            properties={shown}
            value={{ ...config, ...sent }}
            onChange={setField}
          />
          {shown.length < all.length && (
            <Button icon={ChevronDown} onClick={() => setEverything(true)}>
              Types, state, retry and more
            </Button>
          )}
        </div>
      )}
      <div className="stack tight">
        <Branches outline={outline} problems={problems} from={name} />
        <Button icon={CornerDownRight} onClick={() => askToConnect(outline, name, "connect_error")}>
          Add an error edge
        </Button>
      </div>
    </>
  );
}
