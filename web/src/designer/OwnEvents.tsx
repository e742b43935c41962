import type { ComponentProps, SyntheticEvent } from "react";

function stop(event: SyntheticEvent) {
  event.stopPropagation();
}

/** For controls on a tile or connector: using them, or a dialog of theirs, neither selects nor moves it. */
export function OwnEvents({ className = "", ...box }: ComponentProps<"div">) {
  return <div className={`nodrag nopan nokey ${className}`} onClick={stop} onContextMenu={stop} {...box} />;
}
