// The skill variables of each running turn. The host may call our `resolve_exec_env` hook on another load
// of the plugin than the turn's, and the loads share nothing but `globalThis`.

type Variables = Record<string, string>;

const KEY = Symbol.for("@openclaw/copilot/variables/v1");

function bySessionId(): Map<string, Variables> {
  const globals = globalThis as { [KEY]?: Map<string, Variables> };
  return (globals[KEY] ??= new Map());
}

/** Returns the function that withdraws them. */
export function publishVariables(sessionId: string, variables: Variables): () => void {
  bySessionId().set(sessionId, variables);
  return () => bySessionId().get(sessionId) === variables && bySessionId().delete(sessionId);
}

/** None for a command in a sandbox or on a node, where the built-in runtime's do not go either. */
export function variablesForCommand(
  { host }: { host: string },
  { sessionId = "" }: { sessionId?: string },
): Variables | undefined {
  const variables = host === "gateway" ? bySessionId().get(sessionId) : undefined;
  // The gateway's own win. That is decided now, since a built-in turn sets some for as long as it runs.
  return (
    variables &&
    Object.fromEntries(Object.entries(variables).filter(([name]) => !(name in process.env)))
  );
}
