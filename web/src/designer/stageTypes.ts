import type { Schemas } from "../api";
import type { Role, Stage } from "../flow";

export type StageType = Schemas["StageType"];

export interface StageGroup {
  title: string;
  role: Role;
  types: StageType[];
}

export function typeOf(types: StageType[], stage: Stage): StageType | undefined {
  return types.find(({ role, name }) => role === stage.role && name === stage.type);
}

/** Inputs, then each group of steps, then outputs. */
export function groupTypes(types: StageType[]): StageGroup[] {
  const titles = { input: "Inputs", step: undefined, output: "Outputs" };
  return (["input", "step", "output"] as const).flatMap((role) => {
    const ofRole = types.filter((type) => type.role === role);
    const groups = Map.groupBy(ofRole, (type) => titles[role] ?? type.group);
    return [...groups].map(([title, members]) => ({ title, role, types: members }));
  });
}

/** Tells a file input from a file output. */
export function fullTitle({ role, title }: Pick<StageType, "role" | "title">): string {
  return role === "step" || title.toLowerCase().endsWith(role) ? title : `${title} ${role}`;
}

export function typeKey({ role, name }: StageType): string {
  return `${role}/${name}`;
}

/** The first sentence of its description, without Markdown. */
export function summaryOf({ description }: StageType): string {
  return description.replace(/\[([^\]]*)\]\([^)]*\)|`/g, "$1").replace(/\. [^]*/, ".");
}
