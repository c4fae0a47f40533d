//! Text that must not be stored or logged, such as what an agent types.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;

/// The schema keyword that marks an argument as a [`Secret`]. Clients never see it.
pub const SCHEMA_MARK: &str = "writeOnly";

/// A value that may hold a password.
///
/// It implements neither `Serialize` nor `Display`, and `Debug` hides it, so the only way to its contents is a
/// call of `expose`. A trace replaces each argument of this type with a parameter.
#[derive(Clone, Deserialize)]
#[serde(transparent)]
pub struct Secret<T = String>(T);

impl<T> Secret<T> {
    pub fn new(value: T) -> Self {
        Self(value)
    }

    pub fn expose(&self) -> &T {
        &self.0
    }

    pub fn into_exposed(self) -> T {
        self.0
    }
}

impl<T> fmt::Debug for Secret<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("Secret(..)")
    }
}

impl JsonSchema for Secret {
    fn schema_name() -> Cow<'static, str> {
        "Secret".into()
    }

    fn inline_schema() -> bool {
        true
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = String::json_schema(generator);
        schema.insert(SCHEMA_MARK.to_owned(), true.into());
        schema
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn debug_output_hides_the_text() {
        assert_eq!(format!("{:?}", Some(super::Secret::new("hunter2"))), "Some(Secret(..))");
    }
}
