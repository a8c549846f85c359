export { decodeHtmlEntities } from "openclaw/plugin-sdk/html-entity-runtime";
export { resolveToolCallArgumentsEncoding } from "openclaw/plugin-sdk/provider-model-shared";
