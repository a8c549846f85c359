//! The forms in which a model writes a tool call as text, when its server does not parse its template.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Deserializer, Map, Value};

use crate::tools::OfferedNames;

const MAX_OPENING_BYTES: usize = 160;
const MARKERS: [&str; 5] = [
    "<function=",
    "<|channel|>",
    "commentary to=",
    "analysis to=",
    "final to=",
];

/// Each alternative captures the tool's name.
static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"<function=(?<xml>[\w.:-]+)>",
        r"\[tool:([\w-]+)\]",
        r"\[(?<needs_closing>[\w-]+)\][ \t]*[\r\n]",
        r"(?:<\|channel\|>)?(?:commentary|analysis|final) to=([\w.-]+)[ \t]+code\s*(?:<\|message\|>)?",
    ];
    Regex::new(&format!("(?-u)^(?:{})", forms.join("|"))).expect("the pattern is valid")
});

static OPEN_BRACKET: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?-u)^\[[\w:-]*(\][ \t]*)?$").expect("the pattern is valid"));

pub struct TextCall<'a> {
    pub name: &'a str,
    pub arguments: Map<String, Value>,
}

/// Whether a reply that begins with `text` can still turn out to be a call.
pub fn may_be_call(text: &str, offered: &OfferedNames) -> bool {
    if let Some(opening) = Opening::of(text) {
        return offered.resolve(opening.name).is_some();
    }
    let is_begun = |marker: &&str| marker.starts_with(text) || text.starts_with(marker);
    text.len() < MAX_OPENING_BYTES && (MARKERS.iter().any(is_begun) || OPEN_BRACKET.is_match(text))
}

/// `None` unless `text` is whole calls to offered tools and nothing else, so that a quoted example does not run.
pub fn parse_calls<'a>(mut text: &str, offered: &'a OfferedNames) -> Option<Vec<TextCall<'a>>> {
    let mut calls = vec![];
    while !text.is_empty() {
        let opening = Opening::of(text)?;
        let (arguments, rest) = match opening.is_xml || opening.body.starts_with('<') {
            true => xml_arguments(opening.body)?,
            false => json_arguments(&opening)?,
        };
        let name = offered.resolve(opening.name)?;
        calls.push(TextCall { name, arguments });
        text = rest.trim_start();
    }
    Some(calls)
}

struct Opening<'t> {
    name: &'t str,
    is_xml: bool,
    /// `[name]` alone is too common in prose.
    needs_closing: bool,
    body: &'t str,
}

impl<'t> Opening<'t> {
    fn of(text: &'t str) -> Option<Self> {
        let found = OPENING.captures(text)?;
        Some(Self {
            name: found.iter().skip(1).flatten().next()?.as_str(),
            is_xml: found.name("xml").is_some(),
            needs_closing: found.name("needs_closing").is_some(),
            body: text[found[0].len()..].trim_start(),
        })
    }
}

fn json_arguments<'t>(opening: &Opening<'t>) -> Option<(Map<String, Value>, &'t str)> {
    let mut values = Deserializer::from_str(opening.body).into_iter();
    let arguments = values.next()?.ok()?;
    let rest = opening.body[values.byte_offset()..].trim_start();
    let closings = [
        "<|call|>",
        "[END_TOOL_REQUEST]",
        &format!("[/{}]", opening.name),
    ];
    let closed = closings
        .iter()
        .find_map(|closing| rest.strip_prefix(closing));
    Some((
        arguments,
        closed.or((!opening.needs_closing).then_some(rest))?,
    ))
}

/// Each value is a string, which the tool's schema may then convert.
fn xml_arguments(mut body: &str) -> Option<(Map<String, Value>, &str)> {
    let mut arguments = Map::new();
    while let Some(parameter) = body.strip_prefix("<parameter=") {
        let (name, rest) = parameter.split_once('>')?;
        let (value, rest) = rest.split_once("</parameter>")?;
        let on_own_lines = ["\r\n", "\n"].iter().find_map(|line_end| {
            let value = value.strip_prefix(line_end)?;
            Some(value.strip_suffix(line_end).unwrap_or(value))
        });
        arguments.insert(name.into(), on_own_lines.unwrap_or(value).into());
        body = rest.trim_start();
    }
    Some((arguments, body.strip_prefix("</function>")?))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_form_is_held_from_its_first_character_and_parsed() {
        let offered = OfferedNames::of(&["read"]);
        for text in [
            "<function=read>\n<parameter=path>\n é\n</parameter>\n</function>",
            "<function=functions.read><parameter=path> é</parameter></function>",
            "[tool:read] {\"path\":\" é\"}",
            "[Read]\n{\"path\":\" é\"}\n[END_TOOL_REQUEST]",
            "[read]\n{\"path\":\" é\"}[/read]",
            "<|channel|>commentary to=read code<|message|>{\"path\":\" é\"}<|call|>",
            "analysis to=read code {\"path\":\" é\"}",
        ] {
            for (at, _) in text.char_indices() {
                assert!(may_be_call(&text[..at], &offered), "{}", &text[..at]);
            }
            let calls = parse_calls(&format!("{text}\n{text}\n"), &offered).unwrap();
            let calls: Vec<_> = calls
                .iter()
                .map(|call| json!([call.name, call.arguments]))
                .collect();
            assert_eq!(calls, vec![json!(["read", { "path": " é" }]); 2], "{text}");
        }
    }

    #[test]
    fn anything_else_is_text() {
        let offered = OfferedNames::of(&["read"]);
        for text in [
            "Use [tool:read] {}",
            "[tool:write] {}",
            "[[reply_to",
            "[read](url)",
            "finally",
        ] {
            assert!(!may_be_call(text, &offered), "{text}");
        }
        for text in [
            "[tool:read] {} is how you call it",
            "[tool:read] {} [tool:write] {}",
            "[tool:read] {\"path\":",
            "[read]\n{}",
            "<function=read><parameter=path>a</parameter>",
        ] {
            assert!(parse_calls(text, &offered).is_none(), "{text}");
        }
    }
}
