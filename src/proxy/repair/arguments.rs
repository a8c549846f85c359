//! Repairs a call's JSON arguments as they stream. Valid JSON passes unchanged, and nothing open is ever closed.
//!
//! The repair crates need the whole text, and complete a cut one. Holding a long call back would look like a stall.

use std::{mem, sync::LazyLock};

use regex::Regex;

const MAX_LEAD_BYTES: usize = 96;
const MAX_TRAIL_CHARS: usize = 3;
const CURLY_QUOTES: [char; 4] = ['“', '”', '„', '‟'];

/// What a chat template leaves before the object, such as `functions.read:0` or a code fence.
static LEAD: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)^([.:'`-]|function|tool)[\w\s"'`.:/\\-]*$"#).expect("the pattern is valid")
});

#[derive(Default)]
pub struct Arguments {
    place: Place,
    depth: usize,
}

#[derive(Default)]
enum Place {
    #[default]
    Start,
    /// `{` has been sent in place of this text, so that arguments which end here are invalid and not empty.
    Lead(String),
    Object,
    Quoted(Quoted),
    Trail(String),
    BeyondRepair,
}

#[derive(Default)]
struct Quoted {
    is_curly: bool,
    /// What has followed a backslash, until it is known whether that is an escape.
    escape: Option<String>,
    /// A string with both kinds stays invalid: in `src\new\docs`, repairing `\d` would leave a line break in the path.
    has_control_escape: bool,
    has_unknown_escape: bool,
}

impl Arguments {
    pub fn is_closed(&self) -> bool {
        matches!(self.place, Place::Trail(_))
    }

    /// What to send in place of the next `piece`.
    pub fn repair(&mut self, piece: &str) -> String {
        let mut out = String::with_capacity(piece.len());
        for c in piece.chars() {
            let place = mem::take(&mut self.place);
            self.place = self.step(place, c, &mut out);
        }
        out
    }

    fn step(&mut self, place: Place, c: char, out: &mut String) -> Place {
        match place {
            Place::Start if ".:'`-fFtT".contains(c) => {
                out.push('{');
                Place::Lead(c.into())
            }
            Place::Start if c == '{' => self.step(Place::Object, c, out),
            Place::Start if c.is_whitespace() => {
                out.push(c);
                Place::Start
            }
            Place::Lead(lead) if c == '{' && LEAD.is_match(&lead) => {
                self.depth = 1;
                Place::Object
            }
            Place::Lead(mut lead) if c != '{' && lead.len() < MAX_LEAD_BYTES => {
                lead.push(c);
                Place::Lead(lead)
            }
            Place::Object if c == '"' || CURLY_QUOTES.contains(&c) => {
                out.push('"');
                Place::Quoted(Quoted {
                    is_curly: c != '"',
                    ..Quoted::default()
                })
            }
            Place::Object => {
                out.push(c);
                self.depth = self.depth + usize::from(c == '{') - usize::from(c == '}');
                match self.depth {
                    0 => Place::Trail(String::new()),
                    _ => Place::Object,
                }
            }
            Place::Quoted(mut quoted) => match quoted.ends_with(c, out) {
                true => Place::Object,
                false => Place::Quoted(quoted),
            },
            Place::Trail(trail) if c.is_ascii_whitespace() => {
                out.push(c);
                Place::Trail(trail)
            }
            // JSON's own punctuation may mean that the object was closed too early.
            Place::Trail(mut trail)
                if trail.chars().count() < MAX_TRAIL_CHARS && !r#"{}[]":,\"#.contains(c) =>
            {
                trail.push(c);
                Place::Trail(trail)
            }
            Place::Lead(held) | Place::Trail(held) => {
                out.push_str(&held);
                self.step(Place::BeyondRepair, c, out)
            }
            Place::Start | Place::BeyondRepair => {
                out.push(c);
                Place::BeyondRepair
            }
        }
    }
}

impl Quoted {
    /// Writes `c`, and returns whether it closed the string.
    fn ends_with(&mut self, c: char, out: &mut String) -> bool {
        if self.is_part_of_escape(c, out) {
            return false;
        }
        let is_end = match self.is_curly {
            true => CURLY_QUOTES.contains(&c),
            false => c == '"',
        };
        match c {
            _ if is_end => out.push('"'),
            '\\' => {
                out.push(c);
                self.escape = Some(String::new());
            }
            '"' => out.push_str("\\\""),
            ..' ' => out.push_str(&format!("\\u{:04x}", u32::from(c))),
            _ => out.push(c),
        }
        is_end
    }

    fn is_part_of_escape(&mut self, c: char, out: &mut String) -> bool {
        let Some(mut escape) = self.escape.take() else {
            return false;
        };
        let fits = match escape.is_empty() {
            true => r#""\/bfnrtu"#.contains(c),
            false => c.is_ascii_hexdigit(),
        };
        self.has_control_escape |= escape.is_empty() && "bfnrt".contains(c);
        self.has_unknown_escape |= !fits;
        if self.has_control_escape && self.has_unknown_escape {
            // After a backslash, this is invalid.
            out.push('?');
        } else if !fits {
            out.push('\\');
        }
        if fits {
            escape.push(c);
        }
        if fits && escape.starts_with('u') && escape.len() < "u0000".len() {
            self.escape = Some(escape);
        } else {
            out.push_str(&escape);
        }
        fits
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn by_character(written: &str) -> String {
        let mut arguments = Arguments::default();
        let pieces = written.chars().map(|c| arguments.repair(&c.to_string()));
        pieces.collect()
    }

    fn parsed(written: &str) -> Option<Value> {
        serde_json::from_str(&by_character(written)).ok()
    }

    #[test]
    fn what_has_one_reading_is_repaired() {
        for (written, value) in [
            (r#"functions.read:0 {"a":"x"}"#, "x"),
            (r#"{"a":"}"}x"#, "}"),
            ("```json\n{\"a\":\"x\"}\n```", "x"),
            (r#"{“a”: “say "x"”}"#, r#"say "x""#),
            ("{\"a\":\"x\n\ty\"}", "x\n\ty"),
            (r#"{"a":"\d+\user\u00e9\u12"}"#, "\\d+\\useré\\u12"),
        ] {
            assert_eq!(parsed(written), Some(json!({ "a": value })), "{written}");
        }
    }

    #[test]
    fn the_rest_stays_invalid_and_is_never_emptied() {
        for written in [
            r#"{"a":"x""#,
            r#"{"a":"x"#,
            r#"{"a":1}{"a":2}"#,
            r#"{"a":1},"b":2}"#,
            r#"{"a":1} or not"#,
            r#"first try {"a":1}"#,
            r#"{"a":"src\new\docs"}"#,
            r#"{"a":"src\docs\new"}"#,
            "{“a”: “say “x” now”}",
            "functions.read",
        ] {
            assert_eq!(parsed(written), None, "{written}");
            assert_ne!(by_character(written), "");
        }
    }

    proptest! {
        #[test]
        fn valid_json_is_unchanged(key in ".*", text in r#"[\x00-\x20"\\{}:u“”a]*"#) {
            let written = format!(" {:#}\n", json!({ key: [{ "text": text }, 1.5] }));
            prop_assert_eq!(by_character(&written), written);
        }
    }
}
