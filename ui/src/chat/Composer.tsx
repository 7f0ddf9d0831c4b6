import { ArrowUp, Square } from "lucide-react";
import type { KeyboardEvent } from "react";
import { commands } from "../bindings";
import { Button, IconButton } from "../controls/Button";
import { Callout } from "../controls/Callout";
import { useAttempt } from "../controls/failure";
import { sendDraft, useChat } from "./store";
import { isUnfinished } from "./turns";

export function Composer() {
  const draft = useChat((chat) => chat.draft);
  const unfinished = useChat((chat) => isUnfinished(chat.turns.at(-1)));
  const running = useChat(({ turns }) =>
    turns.at(-1)?.status === "running" ? turns.at(-1)?.run : undefined,
  );
  const { attempt, error, busy } = useAttempt();
  const hasText = draft.trim() !== "";
  const canSend = hasText && !busy && !running && !unfinished;

  function sendOnEnter(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    if (canSend) attempt(sendDraft);
  }

  return (
    <div className="stack tight composer">
      {error && <Callout tone="error">{error}</Callout>}
      <div className="input row">
        <div className="grow growing" data-text={draft}>
          <textarea
            aria-label="Message"
            placeholder="Message"
            rows={1}
            value={draft}
            onChange={(event) => useChat.setState({ draft: event.target.value })}
            onKeyDown={sendOnEnter}
          />
        </div>
        {running ? (
          <IconButton
            icon={Square}
            label="Stop this turn"
            onClick={() => attempt(() => commands.stopRun(running))}
          />
        ) : (
          <IconButton
            icon={ArrowUp}
            label="Send"
            data-ready={canSend}
            disabled={!canSend}
            onClick={() => attempt(sendDraft)}
          />
        )}
      </div>
      {unfinished && hasText && (
        <div className="row">
          <span className="grow faint small">The last turn is unfinished.</span>
          <Button disabled={busy} onClick={() => attempt(sendDraft)}>
            Abandon it and send
          </Button>
        </div>
      )}
    </div>
  );
}
