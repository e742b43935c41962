import type { ReactElement } from "react";

/** The flow's parameters. `focus` names the one to scroll to. */
export const ParametersPane: (props: { focus?: string }) => ReactElement | null = () => null;
