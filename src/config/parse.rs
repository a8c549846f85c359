//! JSON5 to a value. The parser recurses without a limit of its own, and a stack overflow would end the process.

use std::fmt;

use json5::Position;
use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::report::{Fault, Problem};

const MAX_DEPTH: usize = 128;

pub fn parse(text: &str) -> Result<Value, Box<Problem>> {
    // Editors do not count a byte-order mark as a column.
    let text = text.trim_start_matches('\u{feff}');
    let (cause, position) = match json5::from_str(text) {
        Ok(Document(config)) if config.is_object() => return Ok(config),
        Ok(_) => (
            "expected an object".to_owned(),
            Position::from_offset(0, text),
        ),
        Err(error) => {
            let position = error
                .position()
                .unwrap_or_else(|| Position::from_offset(text.len(), text));
            (
                error.to_string().replace(&format!(" at {position}"), ""),
                position,
            )
        }
    };
    let message = format!("The config is not valid JSON5 at {position}: {cause}.");
    let fix = "Look there, and just before, for a missing comma, quote or bracket.";
    Err(Box::new(Problem {
        line: Some(position.line + 1),
        column: Some(position.column + 1),
        ..Problem::new(Fault::Syntax, "", message, fix)
    }))
}

struct Document(Value);

impl<'de> Deserialize<'de> for Document {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        LevelsLeft(MAX_DEPTH).deserialize(input).map(Self)
    }
}

#[derive(Clone, Copy)]
struct LevelsLeft(usize);

impl LevelsLeft {
    fn descend<E: de::Error>(self) -> Result<Self, E> {
        let left = self.0.checked_sub(1).map(Self);
        left.ok_or_else(|| E::custom(format_args!("more than {MAX_DEPTH} levels of nesting")))
    }
}

impl<'de> DeserializeSeed<'de> for LevelsLeft {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for LevelsLeft {
    type Value = Value;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a JSON5 value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i128<E>(self, value: i128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_u128<E>(self, value: u128) -> Result<Value, E> {
        Ok((value as f64).into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        std::iter::from_fn(|| input.next_element_seed(inner).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut input: A) -> Result<Value, A::Error> {
        let inner = self.descend()?;
        let mut map = Map::new();
        while let Some(key) = input.next_key()? {
            map.insert(key, input.next_value_seed(inner)?);
        }
        Ok(map.into())
    }
}
