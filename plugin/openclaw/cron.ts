// OpenClaw's untyped store of scheduled jobs.
import { loadCronStore, resolveCronStorePath } from "openclaw/plugin-sdk/cron-store-runtime";

/** The jobs that name a model of their own. */
export async function listJobModels(): Promise<{ id: string; model: string }[]> {
  const { jobs } = await loadCronStore(resolveCronStorePath());
  return jobs.flatMap(({ id, payload: { model } }) => (model ? [{ id, model }] : []));
}
