//! Whether the runtime's log holds what the turn gave the transcript, and up to which event.

#[derive(Debug, Default, PartialEq)]
pub enum LogPosition {
    /// The runtime has logged nothing of this turn.
    #[default]
    Untouched,
    /// The id of the last message event.
    At(String),
    /// The log and the transcript differ. No later event makes them equal again.
    Diverged,
}

impl LogPosition {
    pub fn advance(&mut self, event_id: String) {
        if *self != Self::Diverged {
            *self = Self::At(event_id);
        }
    }

    pub fn diverge(&mut self) {
        *self = Self::Diverged;
    }
}
