// A command's result, before it is rendered for a terminal or chat.
import { formatErrorMessage } from "openclaw/plugin-sdk/error-runtime";
import { CopilotError } from "../../lib/index.cjs";
import type { ConfigProblem } from "../../lib/index.cjs";
import { explained, HostMismatch } from "../openclaw/versions.js";

export interface Report {
  ok: boolean;
  /** What `--json` prints beside `ok`. */
  data: object;
  blocks: Block[];
}

export type Block =
  | { heading: string }
  | { text: string }
  | { table: string[][] }
  | { findings: Finding[] };

export interface Finding {
  name: string;
  status: "ok" | "warn" | "fail" | "skip";
  message: string;
  code?: string;
  /** The setting at fault. */
  path?: string;
  /** Absent where the message holds it, as the library's errors do. */
  fix?: string;
}

export type Fault = Pick<Finding, "code" | "message">;

export function describeFault(thrown: unknown): Fault {
  const error = explained(thrown);
  if (error instanceof CopilotError || error instanceof HostMismatch)
    return { code: error.code, message: error.message };
  // Unlike the library's errors, others may quote a secret, which the host masks.
  return { message: formatErrorMessage(error instanceof Error ? error.message : error) };
}

export function problemFinding({ code, path, message, fix }: ConfigProblem): Finding {
  return { name: "config", status: "fail", code, path, message, fix };
}

export function failed(name: string, error: unknown): Finding {
  return { name, status: "fail", ...describeFault(error) };
}
