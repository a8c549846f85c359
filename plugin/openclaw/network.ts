// This subpath has no published types.
export { shouldUseEnvHttpProxyForUrl } from "openclaw/plugin-sdk/fetch-runtime";
