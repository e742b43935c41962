import { useEffect } from "react";

let awaited: string | undefined;

/** Now, or as soon as the tile is drawn. */
export function focusTile(name: string): void {
  const tile = document.querySelector<HTMLElement>(`[data-tile="${CSS.escape(name)}"]`);
  awaited = tile ? undefined : name;
  tile?.focus({ preventScroll: true });
}

export function useAwaitedFocus(name: string): void {
  useEffect(() => {
    if (awaited === name) focusTile(name);
  }, [name]);
}
