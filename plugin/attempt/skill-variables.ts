// `skills.entries.<name>.env` and `.apiKey`, for the commands of one turn.
import { OPTIONAL } from "../openclaw/optional.js";
import { publishVariables } from "../published-variables.js";
import type { Run } from "./scope.js";

export async function provideSkillVariables({ attempt, defer }: Run): Promise<void> {
  const variables: Record<string, string> = {};
  for (const { name, skillKey = name, primaryEnv, requiredEnv = [] } of attempt.skillsSnapshot
    ?.skills ?? []) {
    const { apiKey, enabled, env } = attempt.config?.skills?.entries?.[skillKey] ?? {};
    const key = primaryEnv && typeof apiKey === "string" ? { [primaryEnv]: apiKey } : {};
    // An earlier skill's variables win.
    const unset = Object.entries({ ...key, ...env }).filter(
      ([variable, value]) => value && !(variable in variables),
    );
    const host = enabled !== false && unset.length > 0 && (await OPTIONAL.secretNames.load());
    if (!host) continue;
    // A skill gets a secret's name only if it has declared it.
    const declared = [primaryEnv, ...requiredEnv];
    const refused = host
      .guardedNames(Object.fromEntries(unset))
      .filter((variable) => !declared.includes(variable));
    Object.assign(
      variables,
      Object.fromEntries(unset.filter(([variable]) => !refused.includes(variable))),
    );
  }
  if (Object.keys(variables).length > 0) defer(publishVariables(attempt.sessionId, variables));
}
