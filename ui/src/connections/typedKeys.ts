// A key waits here between being typed and going to the keychain, and is then dropped.
import { createContext, useState } from "react";
import { commands } from "../bindings";

export type Keys = ReturnType<typeof useTypedKeys>;

export const TypedKeys = createContext<Keys | null>(null);

export function useTypedKeys(connection: string) {
  /** By the name of their keychain entry. A new entry is empty until its key is typed. */
  const [typed, setTyped] = useState<Record<string, string | undefined>>({});
  const put = (entry: string, key?: string) => setTyped((all) => ({ ...all, [entry]: key }));
  return {
    typed,
    put,

    /** The keychain is shared by all workspaces, so a connection's name alone could be taken. */
    newEntry() {
      const [random] = crypto.getRandomValues(new Uint32Array(1));
      const entry = `${connection}-${random?.toString(36)}`;
      put(entry, "");
      return entry;
    },

    /** Stores the keys that these settings still refer to. */
    async storeThoseIn(settings: string) {
      for (const [entry, key] of Object.entries(typed)) {
        if (key === undefined || !settings.includes(JSON.stringify(entry))) continue;
        await commands.checkKeychain();
        if (!key.trim()) throw new Error("Type the key, or take it from the environment.");
        await commands.storeKey(entry, key);
        put(entry);
      }
    },
  };
}
