import { useState } from "react";

/** Commands throw a `Failure` object, Tauri throws strings, and scripts throw errors. */
export function messageOf(failure: unknown): string {
  const hasMessage = typeof failure === "object" && failure !== null && "message" in failure;
  return String(hasMessage ? failure.message : failure);
}

/** Runs a form's action and keeps the reason when it is refused. */
export function useAttempt() {
  const [error, setError] = useState<string>();
  const [busy, setBusy] = useState(false);
  async function attempt(action: () => Promise<unknown>) {
    setBusy(true);
    setError(undefined);
    try {
      await action();
    } catch (failure) {
      setError(messageOf(failure));
    }
    setBusy(false);
  }
  return { attempt, error, busy };
}
