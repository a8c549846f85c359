//! The caller's answers to the runtime's questions, permission requests and hooks, as the runtime takes them.

use serde_json::{Value, json};

use crate::runtime::event::Question;

/// A label wins over a number, so that choices which are numbers mean themselves.
pub fn question_answer(question: &Question, typed: &str) -> Value {
    let typed = typed.trim();
    let by_label = || {
        question
            .choices
            .iter()
            .find(|choice| choice.trim().to_lowercase() == typed.to_lowercase())
    };
    let by_number = || {
        question.choices.get(
            typed
                .trim_end_matches(['.', ')'])
                .parse::<usize>()
                .ok()?
                .checked_sub(1)?,
        )
    };
    match by_label().or_else(by_number) {
        Some(choice) => json!({ "answer": choice, "wasFreeform": false }),
        None if question.allow_freeform || question.choices.is_empty() => {
            json!({ "answer": typed, "wasFreeform": true })
        }
        None => json!({ "answer": "", "wasFreeform": true }),
    }
}

/// Only a plain approval approves.
pub fn permission_decision(decided: &Value) -> Value {
    match (decided["kind"].as_str(), decided["feedback"].as_str()) {
        (Some("approve-once"), _) => json!({ "kind": "approve-once" }),
        (_, Some(feedback)) => json!({ "kind": "reject", "feedback": feedback }),
        _ => json!({ "kind": "reject" }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fixed_choice_is_answered_by_label_or_number_alone() {
        let question = Question {
            question: String::new(),
            choices: vec!["3".into(), "1".into(), "Größer".into()],
            allow_freeform: false,
        };
        for (typed, answer) in [
            ("1", "1"),
            ("2.", "1"),
            ("größer", "Größer"),
            ("0", ""),
            ("4", ""),
            ("other", ""),
        ] {
            assert_eq!(
                question_answer(&question, typed)["answer"],
                answer,
                "{typed}"
            );
        }
    }
}
