export { getCoreTtsToolResultMediaUrls } from "openclaw/plugin-sdk/agent-harness-tool-runtime";
export { buildTtsSystemPromptHint } from "openclaw/plugin-sdk/tts-runtime";
