import { useEffect, useRef, useState } from "react";
import { messageOf } from "../controls/failure";

type Loaded<T> = { value?: T; error?: string };

/**
 * What `load` gives, asked again whenever `version` changes. One request is out at a time and the
 * versions in between are skipped, so a run that moves quickly builds up no backlog. The last
 * answer stays in view meanwhile, unless it was about another `subject`.
 */
export function useLatest<T>(subject: string, version: unknown[], load: () => Promise<T>) {
  const [result, setResult] = useState<Loaded<T> & { subject?: string }>({});
  const queue = useRef<{ busy: boolean; next?: () => Promise<void> }>({ busy: false });
  // biome-ignore lint/correctness/useExhaustiveDependencies: the caller says when `load` is stale
  useEffect(() => {
    const requests = queue.current;
    requests.next = () =>
      load().then(
        (value) => setResult({ subject, value }),
        (failure) => setResult({ subject, error: messageOf(failure) }),
      );
    async function drain() {
      requests.busy = true;
      while (requests.next) {
        const request = requests.next;
        requests.next = undefined;
        await request();
      }
      requests.busy = false;
    }
    if (!requests.busy) drain();
  }, [subject, ...version]);
  const loaded: Loaded<T> = result.subject === subject ? result : {};
  return loaded;
}
