import { type Field, joinPath, splitPath } from "../code/vocabulary";
import { sameName } from "../flow/values";

export interface FieldNode {
  /** As the rows arrive. */
  name: string;
  /** Its key among the declarations, whether or not it has one yet. */
  path: string;
  observed?: Field;
  children: FieldNode[];
}

/** The fields of a sample, and among them those that are declared. */
export function fieldTree(observed: Field[], declared: string[]): FieldNode[] {
  const nodeOf = (field: Field): FieldNode => ({
    name: field.name,
    path: field.path,
    observed: field,
    children: (field.fields ?? []).map(nodeOf),
  });
  const roots = observed.map(nodeOf);
  for (const key of declared) {
    const names = splitPath(key);
    let level = roots;
    names.forEach((name, depth) => {
      let node = level.find((each) => sameName(each.name, name));
      if (!node) level.push((node = { name, path: joinPath(names.slice(0, depth + 1)), children: [] }));
      if (depth === names.length - 1) node.path = key;
      level = node.children;
    });
  }
  return roots;
}

export function pathsOf({ path, children }: FieldNode): string[] {
  return [path, ...children.flatMap(pathsOf)];
}
