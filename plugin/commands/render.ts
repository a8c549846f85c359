// A report as text, for a terminal or for chat.
import { getNodesTheme } from "openclaw/plugin-sdk/node-cli-runtime";
import { sanitizeTerminalText } from "openclaw/plugin-sdk/text-chunking";
import type { Block, Finding } from "./report.js";

/** OpenClaw's colours. Its only other export of them is deprecated. */
const theme = getNodesTheme();
const MARKS = { ok: "✓", warn: "!", fail: "✗", skip: "-" };
const COLORS = { ok: theme.ok, warn: theme.warn, fail: theme.error, skip: theme.muted };
const MIN_TEXT_WIDTH = 40;
/** A word, or a quoted command, which must stay on one line to be copied. */
const UNBREAKABLE = /(?:`[^`]*`|\S)+/g;

/** Without `columns`, as in a pipe, lines are not wrapped. */
export function renderForTerminal(blocks: Block[], columns = Infinity): string {
  const render = (block: Block): string[] => {
    if ("heading" in block) return [theme.heading(block.heading)];
    if ("text" in block) return wrap(block.text, columns);
    if ("findings" in block) return layOutFindings(block.findings, columns);
    const [header, ...rows] = align(block.table);
    return [theme.muted(header), ...rows];
  };
  return joinBlocks(blocks, render);
}

export function renderForChat(blocks: Block[]): string {
  const render = (block: Block): string[] => {
    if ("heading" in block) return [`**${block.heading}**`];
    if ("text" in block) return [block.text];
    if ("table" in block) return ["```", ...align(block.table), "```"];
    return block.findings.map(
      (finding) =>
        `- ${MARKS[finding.status]} **${finding.name}**: ${sentences(finding).join(" ")}`,
    );
  };
  return joinBlocks(blocks, render);
}

/** Puts a blank line after each block except a heading. */
function joinBlocks(blocks: Block[], render: (block: Block) => string[]): string {
  return blocks
    .flatMap((block) => [...render(block), ...("heading" in block ? [] : [""])])
    .join("\n")
    .trimEnd();
}

function layOutFindings(findings: Finding[], columns: number): string[] {
  const nameWidth = Math.max(...findings.map(({ name }) => name.length));
  const indent = " ".repeat(nameWidth + 4);
  return findings.flatMap((finding) => {
    const { name, status } = finding;
    const label = COLORS[status](`${MARKS[status]} ${name.padEnd(nameWidth)}  `);
    return sentences(finding)
      .flatMap((text) => wrap(text, columns - indent.length))
      .map((line, index) => (index === 0 ? label : indent) + line);
  });
}

function sentences({ message, code, path, fix }: Finding): string[] {
  const cause = code && !message.includes(code) ? `${code}: ${message}` : message;
  return [cause, ...(path ? [`At: \`${path}\``] : []), ...(fix ? [`Fix: ${fix}`] : [])];
}

function wrap(text: string, width: number): string[] {
  const lines: string[] = [];
  for (const word of printable(text).match(UNBREAKABLE) ?? []) {
    const joined = `${lines.at(-1)} ${word}`;
    const fits = lines.length > 0 && joined.length <= Math.max(width, MIN_TEXT_WIDTH);
    if (fits) lines[lines.length - 1] = joined;
    else lines.push(word);
  }
  return lines;
}

function align(table: string[][]): string[] {
  const rows = table.map((row) => row.map(printable));
  const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
  return rows.map((row) =>
    row
      .map((cell, column) => cell.padEnd(widths[column]))
      .join("  ")
      .trimEnd(),
  );
}

/** Model names and error texts come from servers, so terminal control sequences are removed. */
function printable(text: string): string {
  return sanitizeTerminalText(text.replace(/\s+/g, " "));
}
