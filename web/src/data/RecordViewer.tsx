export interface RecordViewerProps {
  /** A record, message or file, in any format. */
  content: string | Uint8Array;
  /** The viewer's accessible name. */
  label?: string;
}

/** Fills its parent, which should have a height. */
export function RecordViewer({ content, label = "Record" }: RecordViewerProps) {
  return <pre aria-label={label}>{typeof content === "string" ? content : new TextDecoder().decode(content)}</pre>;
}
