import { ArrowRightLeft, Brain, ChevronRight, Wrench } from "lucide-react";
import { Fragment, type ReactNode, useState } from "react";
import type { ChatCall, ChatItem, ChatReply } from "../bindings";
import { LongText } from "../controls/LongText";
import { StatusIcon } from "../controls/Status";
import { isObject, parseJson, prettyJson } from "../json/json";
import { Markdown } from "../shell/later";
import { Plan, Todos, todosIn } from "./Steps";

const isBlank = ({ act }: ChatItem) => act.type === "reply" && !act.text && !act.reasoning;

/** What was said and done in a turn, or inside one of its tool calls. */
export function Items({ items, parent }: { items: ChatItem[]; parent: number | null }) {
  const own = items.filter((item) => item.parent === parent && !isBlank(item));
  const latestTodos = own.findLast((item) => todosIn(item).length > 0);
  return own.map((item, index) => {
    const { id, speaker, act } = item;
    return (
      <Fragment key={id}>
        {speaker && speaker !== own[index - 1]?.speaker && (
          <h3 className="speaker toned clip" data-tone="model">
            {speaker}
          </h3>
        )}
        {act.type === "reply" && <Reply reply={act} />}
        {act.type === "call" && (
          <Call call={act}>
            <Items items={items} parent={id} />
          </Call>
        )}
        <Plan item={item} />
        {item === latestTodos && <Todos item={item} />}
        {act.type === "silence" && <p className="faint">The run ended without an answer.</p>}
        {act.type === "transfer" && (
          <p className="row faint">
            <ArrowRightLeft /> Hands over to <strong className="clip">{act.to}</strong>
          </p>
        )}
      </Fragment>
    );
  });
}

function Reply({ reply: { text, reasoning, is_data } }: { reply: ChatReply }) {
  return (
    <>
      {reasoning && (
        <Fold
          summary={
            <>
              <Brain className="faint" /> {text ? "Reasoning" : "Reasoning…"}
            </>
          }
        >
          <Markdown text={reasoning} />
        </Fold>
      )}
      {text && (is_data ? <Value text={text} /> : <Markdown text={text} />)}
    </>
  );
}

function Call({ call, children }: { call: ChatCall; children: ReactNode }) {
  const summary = (
    <>
      <Wrench className="toned" data-tone="tool" />
      <strong className="clip">{call.tool}</strong>
      <code className="grow clip faint">{call.arguments}</code>
      {call.is_edited && <span className="figure">edited</span>}
      {call.status === "rejected" && <span className="figure">rejected</span>}
      <StatusIcon status={call.status === "rejected" ? "skipped" : call.status} />
    </>
  );
  return (
    <Fold summary={summary}>
      <h3 className="faint small">Arguments</h3>
      <Value text={call.arguments} />
      {children}
      {call.result !== null && (
        <>
          <h3 className="faint small">Result</h3>
          <Value text={call.result} />
        </>
      )}
    </Fold>
  );
}

function Value({ text }: { text: string }) {
  const value = parseJson(text);
  const isData = isObject(value) || Array.isArray(value);
  return (
    <pre className="mono prose">
      <LongText text={isData ? prettyJson(value) : text} />
    </pre>
  );
}

/** Its content is drawn only while it is open. */
function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="chat-fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="row">
        <ChevronRight className="faint" />
        {summary}
      </summary>
      {open && <div className="stack tight">{children}</div>}
    </details>
  );
}
