// A caller's transcript for library turns. Tests change `messages`, and set `failing` to refuse writes.
export function memoryTranscript(messages = []) {
  const transcript = {
    messages,
    failing: false,
    reads: 0,
    append(group) {
      if (transcript.failing) throw new Error("ENOSPC: no space left on device");
      const isNew = ({ id }) => !messages.some((stored) => stored.id === id);
      messages.push(...group.filter(isNew));
    },
    read() {
      transcript.reads++;
      return messages;
    },
    cursor: () => messages.at(-1).id,
    isCurrent: (cursor) => messages.at(-1)?.id === cursor,
  };
  return transcript;
}
