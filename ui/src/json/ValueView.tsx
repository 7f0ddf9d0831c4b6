import { Braces, Copy, Search } from "lucide-react";
import { type ReactNode, useMemo, useState } from "react";
import { IconButton } from "../controls/Button";
import { LongText } from "../controls/LongText";
import { Section } from "../controls/Section";
import { showToast } from "../controls/toast";
import { Conversation, messagesIn } from "./Conversation";
import { type Annotations, JsonTree } from "./JsonTree";
import { parseJson, prettyJson } from "./json";

type Props = { title: string; json: string; annotations?: Annotations; actions?: ReactNode };

/** A value as a tree or a conversation, with search, copy and its raw JSON. */
export function ValueView({ title, json, annotations, actions }: Props) {
  const value = useMemo(() => parseJson(json), [json]);
  const [raw, setRaw] = useState(false);
  const [query, setQuery] = useState<string>();
  const searching = query !== undefined;
  const messages = searching || annotations ? undefined : messagesIn(value);

  async function copy() {
    await navigator.clipboard.writeText(prettyJson(value));
    showToast({ tone: "done", message: "Copied." });
  }

  return (
    <Section
      title={title}
      actions={
        <>
          {actions}
          <IconButton
            icon={Search}
            label="Search"
            aria-pressed={searching}
            onClick={() => setQuery(searching ? undefined : "")}
          />
          <IconButton
            icon={Braces}
            label="Raw JSON"
            aria-pressed={raw}
            onClick={() => setRaw(!raw)}
          />
          <IconButton icon={Copy} label="Copy" onClick={copy} />
        </>
      }
    >
      <div className="stack tight">
        {searching && (
          <input
            ref={focus}
            className="input"
            aria-label={`Search ${title}`}
            placeholder="Search names and values"
            value={query}
            onChange={(event) => setQuery(event.target.value)}
          />
        )}
        {raw && !query ? (
          <pre className="mono prose">
            <LongText text={prettyJson(value)} />
          </pre>
        ) : messages ? (
          <Conversation messages={messages} />
        ) : (
          <JsonTree value={value} query={query} annotations={annotations} />
        )}
      </div>
    </Section>
  );
}

function focus(input: HTMLInputElement | null) {
  input?.focus();
}
