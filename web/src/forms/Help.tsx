import classes from "./forms.module.css";

const ofCommandLine = /(,? or |, and )standard (input|output)( is JSON)?| It spills to disk past `--memory`\./g;

// Descriptions link into the manual, which the server does not hold, and speak of what only a command line has.
function forDesigner(markdown: string): string {
  return markdown
    .replace(/, ([^,]+), or `-` for standard \w+/, " or $1")
    .replace(ofCommandLine, "")
    .replace(/See \[[^\]]+\]\([^)]+\)\. ?/, "")
    .replace(/\[([^\]]+)\]\([\w/.#-]+\.md[^)]*\)/g, "$1");
}

export function plainText(markdown: string): string {
  return forDesigner(markdown).replaceAll("`", "");
}

/** A description, which is Markdown with inline code and links only. */
export function Help({ text }: { text: string }) {
  return forDesigner(text)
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
