// For `plugin/entry.ts`, OpenClaw loads `dist/plugin/entry.js` and, only if that is missing, this.
throw new Error(
  "COPILOT_BINARY_MISSING: this copy of @openclaw/copilot is not built, and `openclaw plugins install git:` builds nothing. " +
    "Run `npm install && npm pack` in a checkout (it needs Rust), then " +
    "`openclaw plugins install npm-pack:<tgz> --force --accept-capabilities`.",
);
