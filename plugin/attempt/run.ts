// One attempt, from the host's parameters to its result.
import { CopilotError } from "../../lib/index.cjs";
import type { TurnResult } from "../../lib/index.cjs";
import { attest } from "../artifact.js";
import { compactionSettings } from "../compaction-settings.js";
import { holdLocalService } from "../local-service.js";
import { resolveModelAccess } from "../model.js";
import { resolveLiveToolResultMaxChars } from "../openclaw/tools.js";
import type { LazyPool } from "../pool.js";
import { buildPrompt } from "../prompt/build.js";
import { finishContextTurn } from "../prompt/context-engine.js";
import { loadImages } from "../prompt/images.js";
import { reportPrompt } from "../prompt/report.js";
import { readWorkspaceFiles } from "../prompt/workspace-files.js";
import { endpointSettings } from "../request/settings.js";
import { ToolCalls } from "../tools/calls.js";
import { clientTools } from "../tools/client-tools.js";
import type { ClientToolCalls } from "../tools/client-tools.js";
import { askUser } from "../tools/question.js";
import { buildToolSurface } from "../tools/surface.js";
import type { PromptIdentity } from "../transcript/chat-transcript.js";
import { resolveUserTurn } from "../transcript/user-turn.js";
import type { Attempt, AttemptResult, CopilotAttemptParams, HostMessage } from "../types.js";
import { registerActiveRun } from "./active-run.js";
import type { TurnState } from "./active-run.js";
import { bestEffort } from "./best-effort.js";
import { BlockReplies } from "./block-replies.js";
import { countCreditsFor, creditsOf } from "./credits.js";
import { Deadline } from "./deadline.js";
import { TurnEvents } from "./events.js";
import { announceResult, announceTurn, BlockedByHook, historyForPlugins } from "./hooks.js";
import { ReplyStream } from "./reply-stream.js";
import { buildResult, emitEnd, terminalOf } from "./result.js";
import type { Ending } from "./result.js";
import { AnswerReview } from "./review.js";
import { openRun } from "./scope.js";
import type { Run } from "./scope.js";
import { provideSkillVariables } from "./skill-variables.js";

export async function runAttempt(
  pool: LazyPool,
  params: CopilotAttemptParams,
): Promise<AttemptResult> {
  await using run = await openRun(params);
  return await new AttemptRunner(run, await BlockReplies.open(run.attempt)).execute(pool);
}

class AttemptRunner {
  readonly #run: Run;
  readonly #state: TurnState = { isCompacting: false };
  readonly #calls: ToolCalls;
  readonly #clientCalls: ClientToolCalls = [];
  readonly #review: AnswerReview;
  readonly #events: TurnEvents;
  #history: HostMessage[] = [];
  #userMessage?: HostMessage;
  #toolNames: string[] = [];
  #runtimeArtifact: AttemptResult["runtimeArtifact"];
  #promptReport: AttemptResult["systemPromptReport"];

  constructor(run: Run, blocks: BlockReplies | undefined) {
    const { transcript } = run;
    this.#run = run;
    this.#calls = new ToolCalls(run, () => this.#state.turn?.finish());
    const { outcomes } = this.#calls;
    const review = (this.#review = new AnswerReview(run, outcomes, () => [
      ...this.#opening(),
      ...this.#events.messages.map((message) => transcript.toHost(message)),
    ]));
    const stream = new ReplyStream(run, blocks);
    this.#events = new TurnEvents(run, { state: this.#state, stream, review, outcomes });
  }

  async execute(pool: LazyPool): Promise<AttemptResult> {
    const run = this.#run;
    const startedAt = Date.now();
    const deadline = new Deadline(run);
    registerActiveRun(run, this.#state);
    run.emit("lifecycle", { phase: "start", startedAt });

    const ending = await this.#converse(pool).then(
      (turn): Ending => ({ terminal: { kind: "ok" }, turn }),
      (error: unknown): Ending => ({
        terminal: terminalOf(run, deadline, error),
        turn: error instanceof CopilotError ? error.partial : undefined,
        isRetryable: this.#hostRetries && error instanceof CopilotError && error.retryable,
      }),
    );
    this.#events.modelCalls.end(ending.terminal.kind === "ok" ? "completed" : "error");
    this.#events.credits.end();
    const { revisionReason } = this.#review;
    const result = {
      ...buildResult(run, ending, this.#calls.outcomes, this.#opening()),
      ...this.#events.compactions,
      clientToolCalls: this.#clientCalls.length > 0 ? this.#clientCalls : undefined,
      beforeAgentFinalizeRevisionReason: revisionReason,
      runtimeArtifact: this.#runtimeArtifact,
      systemPromptReport: this.#promptReport,
      contextEngineTerminalAnchor: run.transcript.lastAnchor,
    };
    await announceResult(run, result, { startedAt, toolNames: this.#toolNames });
    if (revisionReason) return result;
    await finishContextTurn(run, result, this.#history);
    emitEnd(run, result);
    return result;
  }

  async #converse(lazyPool: LazyPool): Promise<TurnResult> {
    const run = this.#run;
    const { attempt, transcript, signal } = run;
    const { promptId, storedText } = await this.#admitPrompt();
    const [pool, access] = await Promise.all([lazyPool.get(), resolveModelAccess(attempt)]);
    this.#runtimeArtifact = await attest(pool, attempt);
    // The child starts while the host builds tools. If it cannot, the turn reports why.
    pool.startRuntime({ ...access, incognito: transcript.isIncognito, signal }).catch(() => {});

    const [history, workspaceFiles, images, surface] = await Promise.all([
      historyForPlugins(run),
      readWorkspaceFiles(run),
      loadImages(run, attempt),
      buildToolSurface(run, this.#calls),
      provideSkillVariables(run),
    ]);
    this.#history = history;
    const built = await buildPrompt(run, {
      surface,
      history,
      workspaceFiles: workspaceFiles.section,
      promptId,
    });
    const { offered, prompt, systemMessage } = built;
    this.#toolNames = offered.callableToolNames;
    await announceTurn(run, built, history, images.length).catch(async (blocked: unknown) => {
      if (blocked instanceof BlockedByHook)
        await bestEffort(() => transcript.withdraw(promptId, blocked));
      throw blocked;
    });

    const settings = await endpointSettings(attempt, [
      ...offered.tools.map((tool) => this.#calls.bridge(tool)),
      ...clientTools(attempt, this.#clientCalls),
    ]);
    this.#promptReport = reportPrompt(run, systemMessage, workspaceFiles, settings.tools);
    using _service = await holdLocalService(
      lazyPool.acquireLocalService,
      attempt.config,
      access,
      signal,
    );

    attempt.hostCapabilities.assertActive();
    const turn = pool.runTurn({
      ...access,
      ...settings,
      ...transcript.sessionRequest((answer) => this.#review.accepts(answer)),
      systemMessage,
      prompt,
      promptId,
      storedText,
      images,
      ...toolResultLimit(attempt),
      callerRetries: this.#hostRetries,
      earlierCredits: creditsOf(attempt),
      autoTiers: autoTiers(attempt, lazyPool.autoTiers),
      thinkLevel: attempt.thinkLevel,
      reasoningEffort: attempt.reasoningEffort,
      infiniteSessionConfig: attempt.infiniteSessionConfig ?? compactionSettings(attempt.config),
      enableSessionTelemetry: attempt.enableSessionTelemetry,
      hooksConfig: attempt.hooksConfig,
      permissionPolicy: attempt.permissionPolicy,
      onEvent: (event) => this.#events.handle(event),
      onQuestion: this.#toolNames.includes("ask_user")
        ? (question, questionSignal) => askUser(run, question, questionSignal)
        : undefined,
      signal,
    });
    this.#state.turn = turn;
    try {
      return await turn;
    } finally {
      this.#state.turn = undefined;
    }
  }

  /** The host's retry goes on from the transcript, so it needs a run that keeps and reads one. */
  get #hostRetries(): boolean {
    return this.#run.transcript.keepsMessages && !this.#run.isRaw;
  }

  async #admitPrompt(): Promise<PromptIdentity> {
    const { attempt, transcript } = this.#run;
    if (attempt.skipPreparedUserTurnMessage) return transcript.expectInternalPrompt();
    const recorder = attempt.userTurnTranscriptRecorder;
    const userTurn = await resolveUserTurn({
      text: attempt.transcriptPrompt ?? attempt.prompt,
      fallbackKey: `${attempt.runId}:user`,
      recorder,
      alreadyStored: attempt.suppressNextUserMessagePersistence,
    });
    this.#userMessage = userTurn.message;
    countCreditsFor(attempt, userTurn.key);
    if (recorder?.hasPersisted()) attempt.onUserMessagePersisted?.(userTurn.message);
    return transcript.expectUserTurn(userTurn);
  }

  /** The messages up to and including the prompt. */
  #opening(): HostMessage[] {
    return this.#userMessage ? [...this.#history, this.#userMessage] : this.#history;
  }
}

function autoTiers({ fastMode }: Attempt, configured: string[]): string[] {
  const isFast = typeof fastMode === "function" ? fastMode() : fastMode;
  return isFast ? ["fast", ...configured] : configured;
}

/** The share of the context that OpenClaw allows one tool result. The library does the cutting. */
function toolResultLimit({ contextTokenBudget }: Attempt): { maxToolResultChars?: number } {
  if (!contextTokenBudget) return {};
  return {
    maxToolResultChars: resolveLiveToolResultMaxChars({ contextWindowTokens: contextTokenBudget }),
  };
}
