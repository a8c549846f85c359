//! How hard a model thinks.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use ts_rs::TS;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, TS)]
#[serde(rename_all = "lowercase")]
#[ts(rename = "ReasoningEffort")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    Xhigh,
    Max,
}

impl Effort {
    pub fn of_think_level(level: &str) -> Option<Self> {
        match level.trim().to_lowercase().as_str() {
            "off" => Some(Self::None),
            "adaptive" => Some(Self::Medium),
            "ultra" => Some(Self::Max),
            name => Self::named(name),
        }
    }

    fn named(name: &str) -> Option<Self> {
        serde_json::from_value(Value::from(name)).ok()
    }

    /// The nearest of the levels that a model has, and of two the higher. A wish to think is not met by `none`.
    pub fn nearest(self, offered: &[String]) -> Option<Self> {
        let levels = offered.iter().filter_map(|name| Self::named(name));
        levels.min_by_key(|&level| {
            let stops_thinking = level == Self::None && self != Self::None;
            (
                stops_thinking,
                (level as u8).abs_diff(self as u8),
                level < self,
            )
        })
    }

    pub fn thinking_tokens(self) -> u64 {
        match self {
            Self::None | Self::Minimal | Self::Low => 2048,
            Self::Medium => 8192,
            Self::High => 16_384,
            Self::Xhigh | Self::Max => 32_768,
        }
    }

    /// For a model whose levels are not known: the nearest that most have.
    pub fn common(self) -> Option<Self> {
        (self != Self::None).then(|| self.clamp(Self::Low, Self::Xhigh))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_think_level_becomes_the_nearest_that_the_model_has() {
        for (level, offered, expected) in [
            ("off", "none low high", Some(Effort::None)),
            ("off", "low high", Some(Effort::Low)),
            ("minimal", "none medium", Some(Effort::Medium)),
            ("medium", "low high", Some(Effort::High)),
            ("max", "low medium high", Some(Effort::High)),
            ("ultra", "high xhigh max", Some(Effort::Max)),
            ("high", "", None),
        ] {
            let offered: Vec<_> = offered.split(' ').map(String::from).collect();
            let nearest = Effort::of_think_level(level).unwrap().nearest(&offered);
            assert_eq!(nearest, expected, "{level} of {offered:?}");
        }
    }
}
