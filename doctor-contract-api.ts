// OpenClaw's doctor looks for this file at the top of dist/. No setting has ever been renamed.

export const legacyConfigRules: readonly never[] = [];

export function normalizeCompatibilityConfig<Config>({ cfg }: { cfg: Config }): {
  config: Config;
  changes: string[];
} {
  return { config: cfg, changes: [] };
}
