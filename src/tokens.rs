//! Token counts for text that no provider has counted yet.

/// About what the large providers charge for an image of the usual size.
pub const IMAGE_TOKENS: u64 = 1500;

const DEFAULT_OUTPUT_TOKENS: u64 = 8192;
/// Under OpenClaw's own reserve, which is 20,000 tokens or a quarter, so that its memory flush and compaction come first.
const MAX_OUTPUT_ROOM: u64 = 16_384;

/// The part of a model's window that no prompt may fill.
pub fn room_for_output(output_limit: Option<u64>, window: Option<u64>) -> u64 {
    let wanted = output_limit
        .unwrap_or(DEFAULT_OUTPUT_TOKENS)
        .min(MAX_OUTPUT_ROOM);
    window.map_or(wanted, |window| wanted.min(window / 5))
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Letter,
    Digit,
    Space,
    Symbol,
    /// Cyrillic, Greek, Arabic and other scripts of two bytes a letter.
    Alphabetic,
    /// CJK, emoji and all else.
    Wide,
}

impl Kind {
    fn of(character: char) -> Self {
        match character {
            'a'..='z' | 'A'..='Z' => Self::Letter,
            '0'..='9' => Self::Digit,
            ' ' => Self::Space,
            '\0'..='\x7f' => Self::Symbol,
            '\u{80}'..='\u{7ff}' => Self::Alphabetic,
            _ => Self::Wide,
        }
    }

    fn per_token(self) -> u32 {
        match self {
            Self::Letter => 6,
            Self::Space => 8,
            Self::Digit | Self::Symbol | Self::Alphabetic => 2,
            Self::Wide => 1,
        }
    }
}

/// Tokenizers split where the kind of character changes. So prose has about four bytes a token, and a table of
/// numbers under two, which no fixed ratio covers.
pub fn estimate(text: &str) -> u64 {
    let (mut tokens, mut run, mut previous) = (0, 0, ' ');
    for character in text.chars() {
        let kind = Kind::of(character);
        let starts_word = character.is_ascii_uppercase() && previous.is_ascii_lowercase();
        if kind != Kind::of(previous) || starts_word {
            // One space is part of the token that follows it.
            run = u32::from(kind == Kind::Space) * (kind.per_token() - 1);
        }
        tokens += u64::from(run == 0);
        run = (run + 1) % kind.per_token();
        previous = character;
    }
    tokens
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_tables_and_chinese_get_their_own_ratios() {
        for (text, bytes_per_token) in [
            (
                "The meeting was moved to Thursday, because nobody had booked a room. ",
                3.5..5.0,
            ),
            ("10482,2026-03-14,77.25,-0.031,991\n", 1.2..2.0),
            ("会议改到了星期四", 2.5..3.5),
        ] {
            let text = text.repeat(50);
            let ratio = text.len() as f64 / estimate(&text) as f64;
            assert!(bytes_per_token.contains(&ratio), "{ratio} for {text}");
        }
    }
}
