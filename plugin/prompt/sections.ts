/** A part of a prompt, which may be absent. */
export type Section = string | false | undefined;

export function joinSections(sections: Section[]): string {
  return sections.flatMap((section) => (section && section.trim()) || []).join("\n\n");
}

/** A heading over a list, or nothing if the list is empty. */
export function listSection(heading: string, items: Section[]): Section {
  const lines = items.flatMap((item) => (item ? `- ${item.replace(/^- /, "")}` : []));
  return lines.length > 0 && [`## ${heading}`, ...lines].join("\n");
}
