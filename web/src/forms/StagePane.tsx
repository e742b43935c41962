import type { ReactElement } from "react";

/** The settings of one stage. It fills its parent's height and scrolls by itself; the parent gives title and close button. */
export const StagePane: (props: { stage: string }) => ReactElement | null = () => null;
