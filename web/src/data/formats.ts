import { type JsonValue, parseJson } from "./json";

/** Content whose format has been told from its looks. */
export type Detected =
  | { format: "JSON"; text: string; value: JsonValue }
  | { format: "JSON Lines" | "CSV"; text: string; rows: string[] }
  | { format: "XML"; text: string; pretty: string }
  | { format: "Text"; text: string }
  | { format: "Binary" };

function decode(content: string | Uint8Array): string | undefined {
  try {
    // As a stream, so that content which was cut within a character is still text.
    const decoder = new TextDecoder("utf-8", { fatal: true });
    const text = typeof content === "string" ? content : decoder.decode(content, { stream: true });
    return /[^\P{Cc}\t\n\r\f\x7f-\x9f]/u.test(text) || (text === "" && content.length > 0) ? undefined : text;
  } catch {
    return undefined;
  }
}

const xmlToken =
  /<!--.*?-->|<!\[CDATA\[.*?\]\]>|<[?!][^>]*>|<(\/?)([\p{L}_][^\s/>]*)(?=[\s/>])(?:"[^"]*"|'[^']*'|[^"'<>])*>|[^<]+/gsuy;

/** Undefined unless its tags balance. */
function prettyXml(text: string): string | undefined {
  const lines: string[] = [];
  const open: string[] = [];
  let length = 0;
  let isLeaf = false; // Only text has followed the last opening tag.
  for (const [token, closes, name] of text.matchAll(xmlToken)) {
    length += token.length;
    if (token.trim() === "") continue;
    if (closes && open.pop() !== name) return undefined;
    const isText = !token.startsWith("<");
    const joins: boolean = isLeaf && (isText || closes === "/");
    lines.push(joins ? (lines.pop() ?? "") + token : "  ".repeat(Math.min(open.length, 40)) + token.trim());
    const opens = name !== undefined && !closes && !token.endsWith("/>");
    if (opens) open.push(name);
    isLeaf = opens || (joins && isText);
  }
  return length === text.length && open.length === 0 && text.endsWith(">") ? lines.join("\n") : undefined;
}

/** As JSON rows. Undefined unless there is a header, and all rows but a last one that was cut have its width. */
function csvRows(text: string, delimiter: string): string[] | undefined {
  const cell = new RegExp(`(?:"([^"]*(?:""[^"]*)*)"|([^"\\r\\n${delimiter}]*))([${delimiter}]|\\r?\\n|$)`, "gy");
  const records: (string | null)[][] = [];
  let cells: (string | null)[] = [];
  let length = 0;
  for (const [all, quoted, bare, end] of text.matchAll(cell)) {
    if (all === "" && cells.length === 0) break;
    length += all.length;
    cells.push(quoted?.replaceAll('""', '"') ?? (bare === "" ? null : (bare ?? null)));
    if (end === delimiter) continue;
    records.push(cells);
    cells = [];
  }
  const [header = [], ...body] = records;
  if (body.length > 1 && (body.at(-1)?.length ?? 0) < header.length) body.pop();
  if (header.length < 2 || body.length === 0 || text.includes("\n", length)) return undefined;
  if (new Set(header).size < header.length || body.some((row) => row.length !== header.length)) return undefined;
  const keys = header.map((name) => JSON.stringify(name ?? ""));
  return body.map((row) => `{${keys.map((key, index) => `${key}:${JSON.stringify(row[index])}`).join(",")}}`);
}

export function detect(content: string | Uint8Array): Detected {
  const text = decode(content);
  if (text === undefined) return { format: "Binary" };
  const trimmed = text.trim();
  if (/^[[{]/.test(trimmed)) {
    const value = parseJson(trimmed);
    if (value !== undefined) return { format: "JSON", text, value };
    const rows = trimmed.split("\n").filter((line) => line.trim() !== "");
    if (parseJson(rows[0] ?? "") instanceof Map) return { format: "JSON Lines", text, rows };
  }
  const pretty = trimmed.startsWith("<") ? prettyXml(trimmed) : undefined;
  if (pretty !== undefined) return { format: "XML", text, pretty };
  for (const delimiter of ",\t;|") {
    const rows = csvRows(text.replace(/^\uFEFF/, ""), delimiter);
    if (rows) return { format: "CSV", text, rows };
  }
  return { format: "Text", text };
}

export function hexDump(bytes: Uint8Array): string {
  const lines = [];
  for (let offset = 0; offset < bytes.length; offset += 16) {
    const line = [...bytes.subarray(offset, offset + 16)];
    const digits = line.map((byte) => byte.toString(16).padStart(2, "0")).join(" ");
    const letters = line.map((byte) => (byte >= 32 && byte < 127 ? String.fromCharCode(byte) : ".")).join("");
    lines.push(`${offset.toString(16).padStart(8, "0")}  ${digits.padEnd(47)}  ${letters}`);
  }
  return lines.join("\n");
}
