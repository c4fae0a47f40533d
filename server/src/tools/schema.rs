//! A tool's input schema, in the plain form that every MCP client accepts: inline, one type a field.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value};

use crate::base::secret::SCHEMA_MARK;

pub type Schema = Map<String, Value>;

/// The description (the type's doc comment) and the schema.
pub fn of<T: JsonSchema>() -> (String, Schema) {
    let (description, schema, _) = with_secrets::<T>();
    (description, schema)
}

/// The description, the schema, and the names of the arguments whose type is `Secret`.
pub fn with_secrets<T: JsonSchema>() -> (String, Schema, Vec<String>) {
    let generator =
        SchemaSettings::draft07().with(|settings| settings.inline_subschemas = true).into_generator();
    let mut schema = generator.into_root_schema_for::<T>().as_object().cloned().unwrap_or_default();
    let secrets = properties(&schema).filter(|(_, property)| property.contains_key(SCHEMA_MARK));
    let secrets = secrets.map(|(name, _)| name.to_owned()).collect();
    simplify(&mut schema);
    let description = schema.shift_remove("description");
    schema.entry("properties").or_insert_with(|| Map::new().into());
    (description.as_ref().and_then(Value::as_str).unwrap_or_default().to_owned(), schema, secrets)
}

fn simplify(schema: &mut Schema) {
    schema.retain(|key, value| {
        !["$schema", "title", "format", SCHEMA_MARK].contains(&key.as_str()) && !value.is_null()
    });
    // An optional field is one that is not required; it needs no null.
    if let Some(Value::Array(types)) = schema.get("type") {
        let only = types.iter().find(|kind| *kind != "null").cloned().unwrap_or_default();
        schema.insert("type".into(), only);
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    if let Some(Value::Object(items)) = schema.get_mut("items") {
        simplify(items);
    }
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().filter_map(Value::as_object_mut).for_each(simplify);
    }
}

/// A schemars transform, for a tool on which a shared argument needs words of its own.
pub fn describe(argument: &'static str, description: &'static str) -> impl FnMut(&mut schemars::Schema) {
    move |tool| tool.ensure_object()["properties"][argument]["description"] = description.into()
}

pub fn kind(schema: &Schema) -> &str {
    schema.get("type").and_then(Value::as_str).unwrap_or_default()
}

pub fn properties(schema: &Schema) -> impl Iterator<Item = (&str, &Schema)> {
    let properties = schema.get("properties").and_then(Value::as_object).into_iter().flatten();
    properties.filter_map(|(name, property)| Some((name.as_str(), property.as_object()?)))
}

pub fn is_required(schema: &Schema, name: &str) -> bool {
    schema
        .get("required")
        .and_then(Value::as_array)
        .is_some_and(|names| names.iter().any(|required| required == name))
}

pub fn choices(schema: &Schema) -> Option<Vec<&str>> {
    Some(schema.get("enum")?.as_array()?.iter().filter_map(Value::as_str).collect())
}
