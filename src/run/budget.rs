//! How much of a conversation a model can be sent.

use crate::{
    api::InfiniteSessionConfig, provider::Model, tokens::room_for_output, tools::ResultLimit,
};

const DEFAULT_PROMPT_TOKENS: u64 = 128_000;
const DEFAULT_KEPT_TOKENS: u64 = 20_000;
/// For a session whose model we do not know.
pub const DEFAULT_RESULT_LIMIT: ResultLimit = result_limit(DEFAULT_PROMPT_TOKENS, None);

#[derive(Clone, Copy)]
pub struct Budget {
    /// The largest prompt that leaves room for an answer.
    pub prompt_limit: u64,
    pub result_limit: ResultLimit,
    config: InfiniteSessionConfig,
}

impl Budget {
    /// `listed` is GitHub's prompt limit for a subscription model, which already leaves room for the answer.
    pub fn new(
        model: &Model,
        listed: Option<u64>,
        config: InfiniteSessionConfig,
        max_result_chars: Option<usize>,
    ) -> Self {
        let positive = |tokens: Option<u64>| tokens.filter(|&tokens| tokens > 0);
        let in_window = positive(model.context_window)
            .map(|window| window - room_for_output(positive(model.max_tokens), Some(window)));
        let limits = [listed, in_window, positive(model.context_tokens)];
        let prompt_limit = limits
            .into_iter()
            .flatten()
            .min()
            .unwrap_or(DEFAULT_PROMPT_TOKENS)
            .min(1 << 24);
        Self {
            prompt_limit,
            result_limit: result_limit(prompt_limit, max_result_chars),
            config,
        }
    }

    pub fn allows_compaction(self) -> bool {
        self.config.enabled != Some(false)
    }

    /// A larger prompt is compacted before it is sent.
    pub fn blocking_threshold(self) -> Option<u64> {
        self.share(self.config.buffer_exhaustion_threshold.unwrap_or(0.95))
    }

    /// A larger conversation is compacted after its turn.
    pub fn background_threshold(self) -> Option<u64> {
        let share = self.config.background_compaction_threshold.unwrap_or(0.8);
        self.share(share).filter(|_| share < 1.0)
    }

    fn share(self, share: f64) -> Option<u64> {
        self.allows_compaction()
            .then_some((self.prompt_limit as f64 * share.min(1.0)) as u64)
    }

    /// What a compaction keeps word for word. `taken` is what each request needs beside the history.
    pub fn kept_tokens(self, taken: u64) -> u64 {
        let wanted = self
            .config
            .keep_recent_tokens
            .unwrap_or(DEFAULT_KEPT_TOKENS);
        wanted.min(self.prompt_limit.saturating_sub(taken) / 2)
    }
}

/// Half of the prompt, at three bytes a token.
const fn result_limit(prompt_limit: u64, chars: Option<usize>) -> ResultLimit {
    ResultLimit {
        bytes: prompt_limit as usize * 3 / 2,
        chars,
    }
}
