// The controls for settings that depend on the workspace's servers or on the kinds of node.
import { Pencil, Plug, Plus } from "lucide-react";
import { use, useMemo } from "react";
import { commands } from "../bindings";
import { showConnections } from "../connections/ConnectionsPage";
import { IconButton } from "../controls/Button";
import { Select } from "../controls/Select";
import { inCurrentFile, useCurrentGraph } from "../editor/store";
import { FilePath } from "../form/FilePath";
import { FoldingProperties, isAdvanced } from "../form/FoldingProperties";
import { ListedField } from "../form/ListedField";
import { type FieldProps, FormScope, Siblings } from "../form/SchemaField";
import { type Property, propertiesOf } from "../form/schema";
import { asList, asObject, asText, parseJson } from "../json/json";
import { askForType, showTypes } from "../types/TypesPage";
import { useKind } from "../workspace/store";

function McpToolField(props: FieldProps) {
  const siblings = use(Siblings);
  async function list() {
    const server = asText(siblings.connection ?? siblings.mcp);
    if (!server) throw new Error("Choose the MCP server first.");
    return commands.listTools(server);
  }
  return <ListedField {...props} noun="tool" list={list} />;
}

/** A tool's `input` type is its arguments, so that is never folded away. */
const isRare = (one: Property) =>
  isAdvanced(one) || (Boolean(one.schema["x-common"]) && one.name !== "input");

/** A node written inside another's settings, such as an agent's tool. */
function InlineNodeField({ label, schema, value, onChange }: FieldProps) {
  const outer = use(FormScope);
  const node = asObject(value);
  const kind = useKind(asText(node.kind) ?? "");
  const root = useMemo(() => asObject(parseJson(kind?.schema ?? "{}")), [kind]);
  const hidden = asList(schema["x-omit"]);
  const properties = propertiesOf(root).filter(({ name }) => !hidden.includes(name));
  return (
    <div className="stack">
      <Select
        label={`${label} kind`}
        options={asList(schema["x-kinds"]).map(String)}
        value={asText(node.kind)}
        onChange={(next) => onChange({ kind: next, input: node.input })}
      />
      <FormScope value={{ ...outer, root }}>
        {kind && (
          <FoldingProperties
            key={kind.name}
            properties={properties}
            isRare={isRare}
            value={node}
            onChange={(name, inner) => onChange({ ...node, [name]: inner })}
          />
        )}
      </FormScope>
    </div>
  );
}

/** The record or list that passed a node's port when it last ran, if `path` leads to such a port. */
async function lastSeenAt(path: string[] | null) {
  const [section, node = "", port] = path?.length === 3 ? path : [];
  if (section !== "nodes" || (port !== "input" && port !== "output")) return undefined;
  const json = (await inCurrentFile((file) => commands.nodeTrial(file, node)))[port];
  return json?.match(/^[[{]/) ? json : undefined;
}

/** A type's name, with the way to its definition or to a new one. */
function TypeField({ label, value, required, onChange }: FieldProps) {
  const name = asText(value);
  const own = useCurrentGraph()?.outline?.types.find((type) => type.name === name?.split("[")[0]);
  const options = use(FormScope).names?.type ?? [];
  const path = use(FilePath);
  function adopt(made: string) {
    onChange(made);
    showTypes(made);
  }
  return (
    <div className="row" style={{ gap: 2 }}>
      <Select
        {...{ label, options, onChange }}
        value={name}
        placeholder="Inferred"
        clearable={!required}
      />
      {own && (
        <IconButton icon={Pencil} label={`Edit ${own.name}`} onClick={() => showTypes(own.name)} />
      )}
      <IconButton
        icon={Plus}
        label={`New ${path?.[0] === "state" ? "state" : label} type`}
        onClick={async () => askForType(adopt, await lastSeenAt(path))}
      />
    </div>
  );
}

/** A connection's name, with the way to the page where one is added. */
function ConnectionField({ label, schema, value, required, onChange }: FieldProps) {
  const options = use(FormScope).names?.[asText(schema["x-editor"]) ?? ""] ?? [];
  return (
    <div className="row" style={{ gap: 2 }}>
      <Select
        {...{ label, options, onChange }}
        value={asText(value) || undefined}
        placeholder={asText(schema.default)}
        clearable={!required}
      />
      <IconButton icon={Plug} label="Edit connections" onClick={() => showConnections()} />
    </div>
  );
}

export const editors = {
  model: ConnectionField,
  http: ConnectionField,
  database: ConnectionField,
  mcp: ConnectionField,
  type: TypeField,
  mcp_tool: McpToolField,
  node: InlineNodeField,
};
