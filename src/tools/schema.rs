//! Argument schemas: repaired where their meaning is plain, refused where a provider would fail the whole request.

use serde_json::{Map, Value, json};

/// Counted in schemas, not in JSON levels.
const MAX_DEPTH: usize = 48;
const DYNAMIC_KEYWORDS: [&str; 4] = [
    "$dynamicRef",
    "$dynamicAnchor",
    "$recursiveRef",
    "$recursiveAnchor",
];
/// Their keys are the author's names, which may look like keywords.
const SCHEMA_MAPS: [&str; 5] = [
    "properties",
    "patternProperties",
    "dependentSchemas",
    "$defs",
    "definitions",
];
/// Their values are data, which may look like schemas.
const DATA_KEYWORDS: [&str; 4] = ["const", "default", "enum", "examples"];

pub fn too_deep() -> String {
    format!("its schema is nested more than {MAX_DEPTH} deep")
}

/// Keeps the order of keys, so that the provider's prompt cache hits.
pub fn repair(schema: Value) -> Result<Value, String> {
    let Value::Object(mut root) = schema else {
        return Err("its schema is not an object".into());
    };
    match root.get("type") {
        None => {}
        Some(Value::Array(types)) if types.contains(&json!("object")) => {}
        Some(kind) if kind == "object" => {}
        Some(_) => return Err("its schema must describe an object of named arguments".into()),
    }
    // The runtime silently drops a tool without this.
    root.insert("type".into(), json!("object"));
    if !root
        .entry("properties")
        .or_insert_with(|| json!({}))
        .is_object()
    {
        return Err("its schema's `properties` is not an object".into());
    }
    for keyword in ["allOf", "anyOf", "oneOf"] {
        flatten(&mut root, keyword);
    }
    let schema = Value::Object(root);
    check(&schema, &schema, 0)?;
    Ok(schema)
}

/// OpenAI and Anthropic refuse these keywords at the root, so the branches become one object.
fn flatten(root: &mut Map<String, Value>, keyword: &str) {
    let Some(Value::Array(branches)) = root.shift_remove(keyword) else {
        return;
    };
    let defined = Value::Object(root.clone());
    let branches: Vec<&Value> = branches
        .iter()
        .map(|branch| target(branch, &defined).unwrap_or(branch))
        .collect();
    let combine = if keyword == "allOf" { "allOf" } else { "anyOf" };
    let mut variants: Map<String, Value> = Map::new();
    for (name, schema) in branches
        .iter()
        .filter_map(|branch| branch["properties"].as_object())
        .flatten()
    {
        if let Value::Array(known) = variants.entry(name).or_insert_with(|| json!([]))
            && !known.contains(schema)
        {
            known.push(schema.clone());
        }
    }
    if let Some(Value::Object(properties)) = root.get_mut("properties") {
        for (name, mut schemas) in variants {
            let merged = if schemas.get(1).is_some() {
                json!({ combine: schemas })
            } else {
                schemas[0].take()
            };
            properties.entry(name).or_insert(merged);
        }
    }
    let required_by = |schema: &Value| schema["required"].as_array().cloned().unwrap_or_default();
    let mut required = required_by(&defined);
    for name in branches.iter().flat_map(|branch| required_by(branch)) {
        let always = keyword == "allOf"
            || branches
                .iter()
                .all(|branch| required_by(branch).contains(&name));
        if always && !required.contains(&name) {
            required.push(name);
        }
    }
    if !required.is_empty() {
        root.insert("required".into(), required.into());
    }
}

fn target<'a>(schema: &Value, root: &'a Value) -> Option<&'a Value> {
    let pointer = schema["$ref"].as_str()?.strip_prefix('#')?;
    root.pointer(&percent_encoding::percent_decode_str(pointer).decode_utf8_lossy())
}

fn check(schema: &Value, root: &Value, depth: usize) -> Result<(), String> {
    if let Value::Array(schemas) = schema {
        return schemas
            .iter()
            .try_for_each(|schema| check(schema, root, depth));
    }
    let Value::Object(keywords) = schema else {
        return Ok(());
    };
    if depth > MAX_DEPTH {
        return Err(too_deep());
    }
    if schema["$ref"]
        .as_str()
        .is_some_and(|reference| reference.starts_with("#/"))
        && target(schema, root).is_none()
    {
        return Err(format!(
            "its schema refers to {}, which it does not define",
            schema["$ref"]
        ));
    }
    keywords
        .iter()
        .try_for_each(|(keyword, value)| match (keyword.as_str(), value) {
            (keyword, _) if DYNAMIC_KEYWORDS.contains(&keyword) => Err(format!(
                "its schema uses `{keyword}`, which providers refuse"
            )),
            (keyword, _) if DATA_KEYWORDS.contains(&keyword) => Ok(()),
            (keyword, Value::Object(named)) if SCHEMA_MAPS.contains(&keyword) => named
                .values()
                .try_for_each(|schema| check(schema, root, depth + 1)),
            _ => check(value, root, depth + 1),
        })
}
