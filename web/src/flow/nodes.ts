// Edits of a YAML document that leave alone all that they do not change: comments, order, quotes and aliases.

import {
  type Alias,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  Pair,
  Scalar,
  visit,
  YAMLMap,
  YAMLSeq,
} from "yaml";

import type { Path } from "./types";
import { asText, isOptions, renamedKey, sameValue } from "./values";

type Collection = YAMLMap | YAMLSeq;

export function keyOf(pair: Pair): string {
  return isScalar(pair.key) ? asText(pair.key.value) || (pair.key.source ?? "") : asText(pair.key);
}

function indexIn(parent: Collection, key: string | number): number {
  if (isMap(parent)) return parent.items.findIndex((pair) => keyOf(pair) === String(key));
  return typeof key === "number" && key < parent.items.length ? key : -1;
}

function childOf(parent: Collection, key: string | number): unknown {
  const index = indexIn(parent, key);
  return isMap(parent) ? parent.items[index]?.value : parent.items[index];
}

function setChild(document: Document, parent: Collection, key: string | number, child: unknown): void {
  const index = indexIn(parent, key);
  // An empty `{}` says nothing of the style that its author likes.
  if (parent.items.length === 0 && isCollection(child)) parent.flow = false;
  if (isSeq(parent)) {
    parent.items[index < 0 ? parent.items.length : index] = child;
    return;
  }
  const pair = parent.items[index];
  if (pair) pair.value = child;
  else parent.items.push(new Pair(document.createNode(String(key)), child));
}

/** The node at a path, through any aliases. */
export function nodeAt(document: Document, path: Path): unknown {
  let node: unknown = document.contents;
  for (const key of path) {
    node = isCollection(node) ? childOf(node, key) : undefined;
    if (isAlias(node)) node = node.resolve(document);
  }
  return node;
}

export function plain(document: Document, node: unknown): unknown {
  return isNode(node) ? node.toJS(document) : node;
}

function carryComments<Heir extends Node>(old: unknown, heir: Heir): Heir {
  if (!isNode(old)) return heir;
  return Object.assign(heir, { comment: old.comment, commentBefore: old.commentBefore, spaceBefore: old.spaceBefore });
}

/** A copy of a node that neither defines nor uses an anchor. */
export function standaloneCopy(document: Document, node: Node): Node {
  const source = isAlias(node) ? (node.resolve(document) ?? new Scalar(null)) : node;
  const copy = carryComments(node, source.clone() as Scalar | Collection);
  delete copy.anchor;
  const copyOf = (child: unknown) => (isNode(child) ? standaloneCopy(document, child) : child);
  if (isMap(source))
    (copy as YAMLMap).items = source.items.map(({ key, value }) => new Pair(copyOf(key), copyOf(value)));
  if (isSeq(source)) (copy as YAMLSeq).items = source.items.map(copyOf);
  return copy;
}

/** Hands a node's anchor to a copy in the place of its first alias, so that the node can change alone. */
function releaseAnchor(document: Document, node: unknown): void {
  if (!isNode(node) || isAlias(node) || !node.anchor) return;
  const { anchor } = node;
  const uses: Alias[] = [];
  visit(document, {
    Alias(_, alias) {
      if (alias.source === anchor && alias.resolve(document) === node) uses.push(alias);
    },
  });
  const [first] = uses;
  if (!first) return;
  const heir = Object.assign(standaloneCopy(document, first), { anchor });
  visit(document, { Alias: (_, alias) => (alias === first ? heir : undefined) });
  delete node.anchor;
}

function releaseAnchorsWithin(document: Document, node: unknown): void {
  releaseAnchor(document, node);
  if (!isCollection(node)) return;
  for (const child of isMap(node) ? node.items.flatMap((pair) => [pair.key, pair.value]) : node.items) {
    releaseAnchorsWithin(document, child);
  }
}

/** Makes sure that a change at this path shows nowhere else. */
export function unshare(document: Document, path: Path): void {
  let node: unknown = document.contents;
  for (const key of path) {
    node = isCollection(node) ? childOf(node, key) : undefined;
    releaseAnchor(document, node);
  }
  releaseAnchorsWithin(document, node);
}

function newNode(document: Document, value: unknown): Node {
  const node = document.createNode(value, { aliasDuplicateObjects: false });
  visit(node, {
    Seq(_, list) {
      list.flow ??= list.items.every((item) => isScalar(item) && /^.{0,40}$/.test(asText(item.value)));
    },
  });
  return node;
}

function reviseMap(document: Document, map: YAMLMap, value: Record<string, unknown>): void {
  const keys = Object.keys(value).filter((key) => value[key] !== undefined);
  const renamed = renamedKey(Object.keys(plain(document, map) as object), keys);
  if (renamed) renameIn(document, map, ...renamed);
  for (const key of map.items.map(keyOf)) {
    if (!keys.includes(key)) removeChild(document, map, key);
  }
  for (const key of keys) setChild(document, map, key, revised(document, childOf(map, key), value[key]));
  const places = new Map(keys.map((key, index) => [key, index]));
  // An object lists keys that look like integers first, so only a change in its own order is one.
  if (sameValue(Object.keys(plain(document, map) as object), keys)) return;
  releaseAnchorsWithin(document, map);
  map.items.sort((first, second) => (places.get(keyOf(first)) ?? 0) - (places.get(keyOf(second)) ?? 0));
}

function reviseList(document: Document, list: YAMLSeq, values: unknown[]): void {
  const same = (index: number) => sameValue(plain(document, list.items[index]), values[index]);
  for (let index = 0; list.items.length > values.length;) {
    if (index < values.length && same(index)) index++;
    else removeChild(document, list, index);
  }
  values.forEach((value, index) => {
    setChild(document, list, index, revised(document, list.items[index], value ?? null));
  });
}

/** The node that holds `value` in the place of `node`: the same one, changed as little as can be, if possible. */
function revised(document: Document, node: unknown, value: unknown): unknown {
  if (!isNode(value)) {
    if (node !== undefined && sameValue(plain(document, node), value)) return node;
    if (isAlias(node)) return revised(document, standaloneCopy(document, node), value);
    if (isMap(node) && isOptions(value)) {
      reviseMap(document, node, value);
      return node;
    }
    if (isSeq(node) && Array.isArray(value)) {
      reviseList(document, node, value);
      return node;
    }
    if (isScalar(node) && typeof value !== "object") {
      // Quotes tell the engine that something like a number is text, so only words inherit them.
      const isWord = (text: unknown) => typeof text === "string" && Number.isNaN(Number(text));
      const gainsLines = asText(value).includes("\n") && !asText(node.value).includes("\n");
      if (!isWord(value) || !isWord(node.value) || gainsLines) delete node.type;
      delete node.source;
      delete node.tag;
      return Object.assign(node, { value });
    }
  }
  releaseAnchorsWithin(document, node);
  return carryComments(node, isNode(value) ? value : newNode(document, value));
}

function removeChild(document: Document, parent: Collection, key: string | number): void {
  const index = indexIn(parent, key);
  if (index < 0) return;
  if (isMap(parent)) releaseAnchor(document, parent.items[index]?.key);
  releaseAnchorsWithin(document, childOf(parent, key));
  parent.items.splice(index, 1);
}

/** The collection that holds the end of a path. What is missing on the way is made, and an alias becomes a copy. */
function parentOf(document: Document, path: Path): Collection {
  if (!isCollection(document.contents)) document.contents = carryComments(document.contents, new YAMLMap());
  let parent = document.contents as Collection;
  path.slice(0, -1).forEach((key, depth) => {
    let child = childOf(parent, key);
    if (isAlias(child)) child = standaloneCopy(document, child);
    const wantsList = typeof path[depth + 1] === "number";
    if (!isMap(child) && !(wantsList && isSeq(child))) {
      child = revised(document, child, wantsList ? new YAMLSeq() : new YAMLMap());
    }
    setChild(document, parent, key, child);
    parent = child as Collection;
  });
  return parent;
}

/**
 * Sets the plain value or YAML node at a path, or removes it if `undefined`. A change under an anchor shows in its
 * aliases, as in the text. A change under an alias makes that a copy first.
 */
export function writeIn(document: Document, path: Path, value: unknown): void {
  const key = path.at(-1);
  if (key === undefined) throw new Error("A path needs at least one key");
  if (!isNode(value) && sameValue(plain(document, nodeAt(document, path)), value)) return;
  const parent = parentOf(document, path);
  if (value === undefined) removeChild(document, parent, key);
  else setChild(document, parent, key, revised(document, childOf(parent, key), value));
}

function renameIn(document: Document, map: Collection, key: string | number, name: string): void {
  const pair = isMap(map) ? map.items[indexIn(map, key)] : undefined;
  if (!pair) return;
  releaseAnchor(document, pair.key);
  pair.key = revised(document, pair.key, name);
}

/** Gives the last key of a path another name, in its place. */
export function renameKey(document: Document, path: Path, name: string): void {
  const key = path.at(-1);
  if (key !== undefined && nodeAt(document, path) !== undefined)
    renameIn(document, parentOf(document, path), key, name);
}
