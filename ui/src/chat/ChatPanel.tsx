import { History, MessagesSquare, SquarePen } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../controls/Button";
import { Empty } from "../controls/Empty";
import { counted, formatMoment } from "../controls/format";
import { showPicker } from "../controls/picker";
import { Composer } from "./Composer";
import { listThreads, openThread, useChat } from "./store";
import { Turn } from "./Turn";
import "./chat.css";

const TURNS_A_PAGE = 20;

async function chooseThread() {
  await listThreads();
  const choices = useChat.getState().threads.map(({ id, title, turns, updated_at }) => ({
    name: id,
    icon: <MessagesSquare />,
    detail: title,
    keys: `${counted(turns, "turn")} · ${formatMoment(updated_at)}`,
    pick: () => openThread(id),
  }));
  showPicker("Open a thread", choices);
}

/** The inspector's Chat tab: one thread of the root graph. */
export function ChatPanel() {
  const thread = useChat((chat) => chat.thread);
  const title = useChat((chat) => chat.threads.find(({ id }) => id === chat.thread)?.title);
  return (
    <div className="pane">
      <div className="bar chat-bar">
        <span className="grow clip" title={thread ? `Thread ${thread}` : undefined}>
          {title ?? "New thread"}
        </span>
        <IconButton icon={History} label="Open a thread" onClick={chooseThread} />
        <IconButton
          icon={SquarePen}
          label="New thread"
          disabled={thread === null}
          onClick={() => openThread(null)}
        />
      </div>
      {thread === null ? (
        <Empty icon={MessagesSquare}>
          Each message starts a run that remembers the conversation and the state so far.
        </Empty>
      ) : (
        <Turns key={thread} />
      )}
      <Composer />
    </div>
  );
}

function Turns() {
  const turns = useChat((chat) => chat.turns);
  const [shown, setShown] = useState(TURNS_A_PAGE);
  return (
    <div className="scroll chat-log">
      <div className="stack padded" role="log" aria-label="Conversation">
        {turns.length > shown && (
          <Button look="quiet" onClick={() => setShown(shown + TURNS_A_PAGE)}>
            Show earlier turns
          </Button>
        )}
        {turns.slice(-shown).map((turn) => (
          <Turn key={turn.run} turn={turn} isLast={turn === turns.at(-1)} />
        ))}
      </div>
    </div>
  );
}
