/** The tabs beneath the canvas, for the flow of `useFlow()`. Fills its parent, which must have a height. */
export function BottomPane() {
  return <section aria-label="Preview and errors" />;
}
