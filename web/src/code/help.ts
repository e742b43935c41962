import { type Extension, StateEffect, StateField } from "@codemirror/state";
import { EditorView, hoverTooltip, showTooltip, type Tooltip } from "@codemirror/view";

import { sameName } from "../flow/values";
import { plainText } from "../forms/Help";
import type { FunctionHelp } from "./vocabulary";

export function exampleOf({ example, result }: FunctionHelp): string {
  return result ? `${example} → ${result}` : example;
}

function element(tag: string, className: string, ...children: (Node | string)[]): HTMLElement {
  const node = Object.assign(document.createElement(tag), { className });
  node.append(...children);
  return node;
}

export function renderHelp(help: FunctionHelp): HTMLElement {
  const card = element("div", "cm-help", element("code", "cm-help-signature", help.signature));
  card.append(element("div", "", plainText(help.description)));
  if (help.example) card.append(element("code", "cm-help-example", exampleOf(help)));
  return card;
}

/** The name before the innermost bracket that is still open at the end of the text. */
function openCall(text: string): string | undefined {
  let depth = 0;
  for (let at = text.length - 1; at >= 0; at--) {
    if (text[at] === ")") depth++;
    if (text[at] === "(" && depth-- === 0) return /[\w.]*$/.exec(text.slice(Math.max(0, at - 60), at))?.[0];
  }
  return undefined;
}

const left = StateEffect.define();

/** The name of the call whose arguments are being typed. */
const typedCall = StateField.define<string | undefined>({
  create: () => undefined,
  update(call, change) {
    if (change.effects.some((effect) => effect.is(left))) return undefined;
    if (!change.isUserEvent("input") && !(call && change.selection)) return call;
    const { head } = change.state.selection.main;
    return openCall(change.state.sliceDoc(Math.max(0, head - 2000), head).replace(/'[^']*('|$)/g, ""));
  },
});

/** Shows a function's help under the pointer, and its signature while its arguments are typed. */
export function functionHelp(functions: FunctionHelp[]): Extension {
  const find = (name = "") => functions.find((help) => sameName(help.name, name));
  const signature = showTooltip.compute([typedCall], (state): Tooltip | null => {
    const help = find(state.field(typedCall));
    if (!help) return null;
    const create = () => ({ dom: element("div", "cm-help cm-call", element("code", "", help.signature)) });
    return { pos: state.selection.main.head, above: true, create };
  });
  const hover = hoverTooltip(({ state }, position) => {
    const word = state.wordAt(position);
    const help = word && state.sliceDoc(word.to, word.to + 1) === "(" && find(state.sliceDoc(word.from, word.to));
    return help ? { pos: word.from, end: word.to, above: true, create: () => ({ dom: renderHelp(help) }) } : null;
  });
  const onBlur = EditorView.focusChangeEffect.of((_, isFocused) => (isFocused ? null : left.of(null)));
  return [typedCall, signature, hover, onBlur];
}
