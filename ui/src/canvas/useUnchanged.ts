import { useMemo, useRef } from "react";

/**
 * The same items by id, but each that is equal to its last version is that very object. Every edit
 * brings a whole new outline, and this lets React redraw only what it changed.
 */
export function useUnchanged<T extends { id: string }>(items: T[]): Map<string, T> {
  const last = useRef(new Map<string, { given: T; kept: T }>());
  return useMemo(() => {
    const versions = items.map((given) => {
      const before = last.current.get(given.id);
      const isSame =
        before && (before.given === given || JSON.stringify(before.kept) === JSON.stringify(given));
      return [given.id, { given, kept: isSame ? before.kept : given }] as const;
    });
    last.current = new Map(versions);
    return new Map(versions.map(([id, { kept }]) => [id, kept]));
  }, [items]);
}
