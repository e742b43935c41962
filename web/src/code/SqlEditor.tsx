import type { ReactElement } from "react";

/** The script of a `sql` step, with its inputs and outputs beside it and its results beneath. Fills its parent. */
export const SqlEditor: (props: { stage: string }) => ReactElement | null = () => null;
