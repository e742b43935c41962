import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

const ink = (hue: string) => `var(--mantine-color-${hue}-text)`;
const tint = (hue: string) => `var(--mantine-color-${hue}-light)`;
const border = "1px solid var(--border)";
const prose = { fontFamily: "var(--mantine-font-family)", fontSize: "var(--mantine-font-size-xs)" };
const monospace = { fontFamily: "var(--mantine-font-family-monospace)" };
const underline = (hue: string) => ({
  backgroundImage: "none",
  textDecoration: `underline wavy ${ink(hue)}`,
  textDecorationSkipInk: "none",
  textUnderlineOffset: "3px",
});

const frame = EditorView.theme({
  "&": { color: "var(--mantine-color-text)", fontSize: "var(--mantine-font-size-sm)" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { ...monospace, lineHeight: "1.6" },
  ".cm-content": { caretColor: "var(--mantine-color-text)" },
  ".cm-placeholder": { color: "var(--mantine-color-placeholder)", fontFamily: prose.fontFamily },
  ".cm-gutters": { background: "var(--surface)", color: "var(--text-dimmed)", border: "none" },
  ".cm-lineNumbers .cm-gutterElement": { minWidth: "32px" },
  ".cm-activeLine": { background: "transparent" },
  "&.cm-focused .cm-activeLine": { background: "color-mix(in srgb, var(--mantine-color-text) 4%, transparent)" },
  "&.cm-focused .cm-matchingBracket": { background: "var(--accent-tint)", outline: border },
  ".cm-searchMatch": { background: tint("yellow"), outline: `1px solid ${ink("yellow")}` },
  ".cm-foldPlaceholder": { background: "var(--surface-hover)", border, color: "var(--text-dimmed)" },
  ".cm-parameter, .cm-parameter *": { color: "var(--mantine-color-grape-light-color)" },
  ".cm-parameter": { background: tint("grape"), borderRadius: "3px" },

  ".cm-lintRange-error": underline("red"),
  ".cm-lintRange-warning": underline("yellow"),
  ".cm-diagnostic": { ...prose, padding: "6px 10px", maxWidth: "420px" },
  ".cm-diagnostic-error": { borderLeft: `3px solid ${ink("red")}` },
  ".cm-diagnostic-warning": { borderLeft: `3px solid ${ink("yellow")}` },

  ".cm-panels": { ...prose, background: "var(--surface-sunken)", color: "inherit" },
  ".cm-panels.cm-panels-top": { borderBottom: border },
  ".cm-panels.cm-panels-bottom": { borderTop: border },
  ".cm-textfield, .cm-button": { ...prose, background: "var(--surface)", border, borderRadius: "4px" },

  ".cm-tooltip": {
    background: "var(--surface)",
    color: "var(--mantine-color-text)",
    border,
    borderRadius: "var(--mantine-radius-default)",
    boxShadow: "var(--mantine-shadow-md)",
  },
  ".cm-tooltip.cm-tooltip-autocomplete > ul": { ...monospace, padding: "4px", maxHeight: "16em", maxWidth: "340px" },
  ".cm-tooltip.cm-tooltip-autocomplete > ul > li": { display: "flex", padding: "4px 8px", borderRadius: "4px" },
  ".cm-tooltip-autocomplete ul li[aria-selected]": { background: "var(--accent-tint)", color: "inherit" },
  ".cm-completionMatchedText": { textDecoration: "none", fontWeight: "700" },
  ".cm-completionDetail": {
    ...prose,
    fontStyle: "normal",
    color: "var(--text-dimmed)",
    marginLeft: "auto",
    paddingLeft: "16px",
  },
  ".cm-tooltip.cm-completionInfo": { padding: "0" },
  ".cm-help": { ...prose, display: "grid", gap: "4px", padding: "8px 10px", maxWidth: "360px", whiteSpace: "normal" },
  ".cm-help code": { ...monospace, overflowWrap: "anywhere" },
  ".cm-help-signature": { color: ink("blue"), fontWeight: "600" },
  ".cm-help-example": { color: "var(--text-dimmed)" },
  ".cm-call": { pointerEvents: "none" },
});

const syntax = HighlightStyle.define([
  { tag: tags.keyword, color: ink("violet") },
  { tag: [tags.standard(tags.name), tags.propertyName], color: ink("blue") },
  { tag: tags.typeName, color: ink("teal") },
  { tag: tags.string, color: ink("green") },
  { tag: [tags.number, tags.bool, tags.null, tags.labelName], color: ink("orange") },
  { tag: tags.comment, color: "var(--text-dimmed)", fontStyle: "italic" },
  { tag: [tags.punctuation, tags.operator], color: "var(--text-dimmed)" },
]);

/** Made of the design tokens alone, so it follows the colour scheme. */
export const editorTheme = [frame, syntaxHighlighting(syntax)];
