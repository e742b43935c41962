import { Button } from "@mantine/core";
import { IconArrowUp, IconPlaylistAdd, IconPlus, IconX } from "@tabler/icons-react";
import { type ReactNode, useEffect, useRef, useState } from "react";

import { IconButton } from "../ui";
import { useSurroundings } from "./context";
import classes from "./forms.module.css";

interface ButtonProps {
  onClick: () => void;
  disabled?: boolean;
}

export function AddButton({ item, ...button }: ButtonProps & { item: string }) {
  return (
    <Button size="compact-sm" variant="light" leftSection={<IconPlus size={14} aria-hidden />} {...button}>
      Add {item}
    </Button>
  );
}

/** Waits until all the fields are known, as those that it missed would be dropped. */
export function AddAllButton({ disabled, onClick }: ButtonProps) {
  const isComplete = useSurroundings().design?.inputs[0]?.isComplete;
  const button = { disabled: disabled || !isComplete, onClick };
  return (
    <Button size="compact-sm" variant="subtle" leftSection={<IconPlaylistAdd size={14} aria-hidden />} {...button}>
      Add all fields
    </Button>
  );
}

const pageSize = 30;

/** How many of a long list's entries to draw, as each keystroke draws them all again, and a button for more. */
export function useShownCount(total: number) {
  const [count, setCount] = useState(pageSize);
  const more = total > count && (
    <Button size="compact-sm" variant="default" onClick={() => setCount(count + pageSize)}>
      Show more ({count} of {total})
    </Button>
  );
  return [count, more] as const;
}

/** Puts the cursor in the first control of an element. */
export function focusWithin(element: Element | null | undefined): void {
  element?.querySelector<HTMLElement>("input:not([type=hidden]), textarea, .cm-content")?.focus();
}

interface EntryFrameProps {
  /** Such as "Condition 2". */
  name: string;
  /** A card holds a record; a row, one or two inputs. */
  isCard: boolean;
  isNew: boolean;
  onRemove: () => void;
  /** Null for the first of an ordered list. */
  onMoveUp?: (() => void) | null;
  children: ReactNode;
  footer?: ReactNode;
}

/** One entry of a list or map. */
export function EntryFrame({ name, isCard, isNew, onRemove, onMoveUp, children, footer }: EntryFrameProps) {
  const frame = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (isNew) focusWithin(frame.current);
  }, [isNew]);
  return (
    <div ref={frame} role="group" aria-label={name} className={isCard ? classes.card : classes.row}>
      <div className={classes.entry}>{children}</div>
      {!useSurroundings().readOnly && (
        <div className={classes.entryActions}>
          {onMoveUp && (
            <IconButton label={`Move ${name.toLowerCase()} up`} icon={IconArrowUp} size="sm" onClick={onMoveUp} />
          )}
          {onMoveUp === null && <span className={classes.gap} />}
          <IconButton label={`Remove ${name.toLowerCase()}`} icon={IconX} size="sm" onClick={onRemove} />
        </div>
      )}
      {footer && <div className={classes.entryFooter}>{footer}</div>}
    </div>
  );
}

export function movedUp<Item>(items: Item[], index: number): Item[] {
  return items.toSpliced(index - 1, 2, ...items.slice(index - 1, index + 1).toReversed());
}
