// OpenClaw loads a plugin several times, so the record lives where all loads can reach it.
export const record = (globalThis[Symbol.for("witness.record")] ??= []);

export function note(kind, facts) {
  record.push({ kind, ...facts });
}
