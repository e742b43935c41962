import classes from "./forms.module.css";

// The links of descriptions lead into the manual, which the server does not hold.
function withoutLinks(markdown: string): string {
  return markdown.replace(/See \[[^\]]+\]\([^)]+\)\. ?/, "").replace(/\[([^\]]+)\]\([\w/.#-]+\.md[^)]*\)/g, "$1");
}

export function plainText(markdown: string): string {
  return withoutLinks(markdown).replaceAll("`", "");
}

/** A description, which is Markdown with inline code and links only. */
export function Help({ text }: { text: string }) {
  return withoutLinks(text)
    .split("`")
    .map((part, index) =>
      index % 2 === 0 ? (
        part
      ) : (
        <code key={index} className={classes.code}>
          {part}
        </code>
      ),
    );
}
