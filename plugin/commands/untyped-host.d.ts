// The parts of OpenClaw's SDK that only the commands use and that ship without types.

declare module "openclaw/plugin-sdk/fetch-runtime" {
  export function shouldUseEnvHttpProxyForUrl(url: string): boolean;
}
