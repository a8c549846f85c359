//! The order of calls: a sequential tool runs alone, after all earlier calls; other tools overlap.

use std::collections::VecDeque;

#[derive(Debug)]
pub struct Schedule<Call> {
    waiting: VecDeque<(Call, bool)>,
    running: usize,
    running_is_sequential: bool,
}

impl<Call> Default for Schedule<Call> {
    fn default() -> Self {
        Self {
            waiting: VecDeque::new(),
            running: 0,
            running_is_sequential: false,
        }
    }
}

impl<Call> Schedule<Call> {
    pub fn push(&mut self, call: Call, sequential: bool) {
        self.waiting.push_back((call, sequential));
    }

    /// The next call that may run now. The caller owes one [`Self::finish`] for it.
    pub fn start_next(&mut self) -> Option<Call> {
        let (_, sequential) = self.waiting.front()?;
        if self.running > 0 && (*sequential || self.running_is_sequential) {
            return None;
        }
        self.running += 1;
        self.running_is_sequential = *sequential;
        self.waiting.pop_front().map(|(call, _)| call)
    }

    pub fn finish(&mut self) {
        self.running = self.running.saturating_sub(1);
    }

    pub fn running(&self) -> usize {
        self.running
    }
}
