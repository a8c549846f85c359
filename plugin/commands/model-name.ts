import { SUBSCRIPTION } from "../credentials.js";
import { parseRef } from "../routing.js";

/** A model as the user typed it, as `provider/model`. */
export function qualify(given = "auto"): string {
  const name = given.trim();
  const { provider, id } = parseRef(name.includes("/") ? name : `${SUBSCRIPTION}/${name}`);
  if (provider && id && !id.includes("*")) return `${provider.toLowerCase()}/${id}`;
  throw new Error(
    `"${given}" is not one model. Write it as github-copilot/auto or my-provider/my-model.`,
  );
}
