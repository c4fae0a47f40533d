//! Checks arguments against a schema, forgiving what clients do to them: numbers, booleans, arrays and
//! objects sent as strings, `12.0` for 12, and null for "not given". A number given for text is that text, as it
//! was written.
//!
//! No error quotes a value, which may be a password.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::schema::{self, Schema};
use crate::base::failure::{Failure, Result};
use crate::base::json;
use crate::base::naming::unknown;

/// Gemini CLI adds this to every tool's schema to order its own calls, and then sends it on to us.
const ADDED_BY_GEMINI: &str = "wait_for_previous";
/// Text arguments in which a number picks something, so that `12.0` can only mean 12.
const IDENTIFIERS: [&str; 5] = ["window", "button", "key", "keys", "request_id"];

pub fn conform(schema: &Schema, arguments: Map<String, Value>) -> Result<Map<String, Value>> {
    conform_object(schema, "", arguments)
}

fn conform_object(schema: &Schema, prefix: &str, given: Map<String, Value>) -> Result<Map<String, Value>> {
    if !schema.contains_key("properties") {
        return Ok(given);
    }
    let mut conformed = Map::new();
    for (name, value) in given.into_iter().filter(|(name, _)| name != ADDED_BY_GEMINI) {
        let Some((_, property)) = schema::properties(schema).find(|(known, _)| *known == name) else {
            let known = schema::properties(schema).map(|(known, _)| known);
            return Err(unknown("argument", &name, known));
        };
        if value.is_null() {
            continue;
        }
        let is_option = !schema::is_required(schema, &name);
        // Treat zero as "not given" for an optional argument whose minimum is above zero.
        if !(is_option
            && number_in(&value) == Some(0.0)
            && bound(property, "minimum").is_some_and(|least| least > 0.0))
        {
            let value = conform_value(property, &format!("{prefix}{name}"), value)?;
            conformed.insert(name, value);
        }
    }
    match schema::properties(schema)
        .find(|(name, _)| schema::is_required(schema, name) && !conformed.contains_key(*name))
    {
        Some((name, property)) => Err(refusal(&format!("{prefix}{name}"), "is missing", property)),
        None => Ok(conformed),
    }
}

fn conform_value(schema: &Schema, name: &str, value: Value) -> Result<Value> {
    let wrong = || refusal(name, "is not valid", schema);
    let number = json::number_text(&value);
    match (schema::kind(schema), value) {
        ("string", Value::String(text)) => conform_text(schema, name, text),
        ("string", Value::Bool(truth)) => conform_text(schema, name, truth.to_string()),
        ("string", _) => {
            let number = number.ok_or_else(wrong)?;
            let text = if IDENTIFIERS.contains(&name) { without_zero_fraction(&number) } else { &number };
            conform_text(schema, name, text.to_owned())
        }
        (kind @ ("number" | "integer"), value) => {
            let number = number_in(&value)
                .filter(|number| kind == "number" || number.fract() == 0.0)
                .ok_or_else(wrong)?;
            let least = bound(schema, "minimum").unwrap_or(i32::MIN.into());
            let most = bound(schema, "maximum").unwrap_or(i32::MAX.into());
            if !(least..=most).contains(&number) {
                return Err(refusal(name, "is out of range", schema));
            }
            Ok(if kind == "integer" { (number as i64).into() } else { number.into() })
        }
        ("boolean", Value::Bool(truth)) => Ok(truth.into()),
        ("boolean", value) => {
            match value.as_str().map_or(value.to_string(), |word| word.trim().to_lowercase()).as_str() {
                "true" | "1" => Ok(true.into()),
                "false" | "0" => Ok(false.into()),
                _ => Err(wrong()),
            }
        }
        ("array", Value::Array(items)) => {
            let item_schema = schema.get("items").and_then(Value::as_object).ok_or_else(wrong)?;
            let conform_item = |(index, item)| conform_value(item_schema, &format!("{name}[{index}]"), item);
            items.into_iter().enumerate().map(conform_item).collect()
        }
        ("array", Value::String(text)) => {
            let items = match json::parse(text.as_bytes()) {
                Ok(Value::Array(items)) => items,
                Err(json::Error::TooManyValues) => return Err(refusal(name, "is too long", schema)),
                _ => vec![Value::String(text)],
            };
            conform_value(schema, name, Value::Array(items))
        }
        ("object", Value::Object(fields)) if number.is_none() => {
            conform_object(schema, &format!("{name}."), fields).map(Value::Object)
        }
        ("object", Value::String(text)) => {
            let fields = match json::parse(text.as_bytes()) {
                Ok(Value::Object(fields)) => fields,
                _ => fields_in_order(schema, &text).ok_or_else(wrong)?,
            };
            conform_value(schema, name, Value::Object(fields))
        }
        _ => Err(wrong()),
    }
}

fn without_zero_fraction(number: &str) -> &str {
    number
        .split_once('.')
        .filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'))
        .map_or(number, |(whole, _)| whole)
}

fn conform_text(schema: &Schema, name: &str, text: String) -> Result<Value> {
    // D-Bus cannot carry a NUL in a string, and the bus would close our connection.
    if text.contains('\0') {
        return Err(Failure::invalid(
            format!("{name} contains a NUL or half of a surrogate pair"),
            "Give whole Unicode characters other than NUL.",
        ));
    }
    let Some(choices) = schema::choices(schema) else { return Ok(text.into()) };
    let choice = choices.into_iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
    choice.map(Value::from).ok_or_else(|| refusal(name, "is not valid", schema))
}

/// Reads `10,20,300,200` as an object's fields.
fn fields_in_order(schema: &Schema, text: &str) -> Option<Map<String, Value>> {
    let names: Vec<_> = schema::properties(schema).map(|(name, _)| name.to_owned()).collect();
    let values: Vec<_> = text.split(',').take(names.len() + 1).collect();
    (values.len() == names.len())
        .then(|| names.into_iter().zip(values.into_iter().map(Value::from)).collect())
}

fn number_in(value: &Value) -> Option<f64> {
    let text = value.as_str().map(Cow::from).or_else(|| json::number_text(value).map(Cow::from))?;
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

fn bound(schema: &Schema, which: &str) -> Option<f64> {
    schema.get(which)?.as_f64()
}

fn refusal(name: &str, fault: &str, schema: &Schema) -> Failure {
    let range = match (bound(schema, "minimum"), bound(schema, "maximum")) {
        (Some(least), Some(most)) => format!(" from {least} to {most}"),
        (Some(least), None) => format!(" from {least} up"),
        _ => String::new(),
    };
    let expected = match (schema::choices(schema), schema::kind(schema)) {
        (Some(choices), _) => format!("one of {}", choices.join(", ")),
        (_, "integer") => format!("a whole number{range}"),
        (_, "number") => format!("a finite number{range}"),
        (_, "boolean") => "true or false".to_owned(),
        (_, "array") => "a list".to_owned(),
        (_, "object") => {
            format!(
                "an object with {}",
                schema::properties(schema).map(|(name, _)| name).collect::<Vec<_>>().join(", ")
            )
        }
        _ => "a string".to_owned(),
    };
    Failure::invalid(format!("{name} {fault}"), format!("Give {name} as {expected}."))
}
