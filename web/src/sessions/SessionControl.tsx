/** Starts and ends the draft's test session, and shows its status. It belongs in the designer's header. */
export function SessionControl() {
  return null;
}
