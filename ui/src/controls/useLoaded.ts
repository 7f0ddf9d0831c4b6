import { useEffect, useState } from "react";
import { messageOf } from "./failure";

/**
 * What `load` gives, fetched again whenever `load` changes. The previous value stays in place
 * meanwhile, so a panel that follows a live run does not flicker.
 */
export function useLoaded<T>(load: () => Promise<T>): { value?: T; error?: string } {
  const [result, setResult] = useState<{ value?: T; error?: string }>({});
  useEffect(() => {
    let wanted = true;
    load().then(
      (value) => wanted && setResult({ value }),
      (failure) => wanted && setResult({ error: messageOf(failure) }),
    );
    return () => {
      wanted = false;
    };
  }, [load]);
  return result;
}
