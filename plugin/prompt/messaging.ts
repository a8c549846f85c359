// How replies and messages work on this chat's channel.
import type { Run } from "../attempt/scope.js";
import { OPTIONAL } from "../openclaw/optional.js";
import { listSection } from "./sections.js";
import type { Section } from "./sections.js";

const REPLY_MARKUP = [
  "To attach a file or URL, write MEDIA:<path or URL> on a line of its own, outside any code block.",
  "Add [[audio_as_voice]] to send attached audio as a voice note.",
  "Begin with [[reply_to_current]] to quote the message you are answering, or [[reply_to:<id>]] for another.",
];
const TOOL_MARKUP =
  "MEDIA: lines do not work here. `message` takes `media` or `attachments`, `voiceText` and `asVoice` for speech, and `replyTo`.";
const WEBCHAT = [
  'Show a hosted document inline with [embed ref="cv_123" title="Status" height="320" /]. In place of `ref`, `url` takes only a path under /__openclaw__/canvas/. This works on the web alone.',
  "The user has a side chat for this session's status, so start no subagent just to report on your work.",
];
const DETAILS =
  "Optional depth, such as a log, may go in <details><summary>Label</summary> … </details>, with the tags on lines of their own. The answer itself stays outside.";
const BUTTONS =
  '`message` can send buttons: presentation={"blocks":[{"type":"buttons","buttons":[{"label":"OK","action":{"type":"callback","value":"ok"}}]}]}.';
const REACTIONS: Record<string, string> = {
  minimal: "React rarely, about once in five to ten exchanges, and only to what matters.",
  extensive: "React whenever it comes naturally: to acknowledge, to agree or to show feeling.",
};

export async function messagingSections(
  { attempt, agentId }: Run,
  callable: ReadonlySet<string>,
): Promise<Section[]> {
  const { config = {}, agentAccountId, chatType } = attempt;
  const channel = attempt.messageChannel ?? attempt.messageProvider;
  const messageToolOnly = attempt.sourceReplyDeliveryMode === "message_tool_only";
  const [plugins, speech] = await Promise.all([
    OPTIONAL.pluginHints.load(),
    OPTIONAL.speech.load(),
  ]);
  const hints = channel ? plugins?.readChannelHints(channel, config, agentAccountId) : undefined;
  const can = (capability: string): boolean => hints?.capabilities.includes(capability) === true;
  const ofMessageTool = [
    messageToolOnly && TOOL_MARKUP,
    messageToolOnly &&
      chatType !== "direct" &&
      chatType &&
      "In a group, let small talk pass, or only react to it.",
    can("inlinebuttons") && BUTTONS,
    ...(hints?.messageToolHints ?? []),
  ];
  const speechHint = speech?.buildTtsSystemPromptHint(config, agentId, { messageToolOnly });
  return [
    listSection("Replies on this channel", [
      ...(messageToolOnly ? [] : REPLY_MARKUP),
      ...(channel === "webchat" ? WEBCHAT : []),
      (channel === "webchat" || can("markdowndetails")) && DETAILS,
      ...(callable.has("message") ? ofMessageTool : []),
      hints?.reactions && REACTIONS[hints.reactions],
      "When an event reports finished work, tell the user in your own words, and never forward its raw data.",
    ]),
    speechHint && `## Speech\n${speechHint}`,
  ];
}
