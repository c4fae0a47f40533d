//! What one line asks for. Pure.

use serde_json::Value;

use crate::base::failure::{Failure, Result};
use crate::base::{Arguments, json};

const FORM: &str = r#"Send one JSON object a line, such as {"id":1,"op":"ping"}."#;

pub struct Request {
    pub op: String,
    pub arguments: Arguments,
}

/// Parses a line. The id is returned separately, so that the error for a bad request can carry it.
pub fn parse(line: &[u8]) -> (Value, Result<Request>) {
    match json::parse(line) {
        Ok(Value::Object(mut fields)) => {
            let mut id = fields.shift_remove("id").unwrap_or_default();
            json::forget_spelling(&mut id);
            (id, request(fields))
        }
        Ok(_) => (Value::Null, Err(Failure::invalid("the line is not an object", FORM))),
        Err(error) => (Value::Null, Err(Failure::invalid(format!("cannot read the line: {error}"), FORM))),
    }
}

fn request(mut arguments: Arguments) -> Result<Request> {
    let Some(Value::String(op)) = arguments.shift_remove("op") else {
        return Err(Failure::invalid("op is missing, or is not a string", FORM));
    };
    match arguments.shift_remove("arguments").unwrap_or_default() {
        Value::Null => Ok(Request { op, arguments }),
        Value::Object(nested) if arguments.is_empty() => Ok(Request { op, arguments: nested }),
        _ => Err(Failure::invalid(
            "arguments is not an object, or has others beside it",
            "Give all the arguments beside op, or all inside arguments.",
        )),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    proptest! {
        #[test]
        fn a_request_keeps_its_id_and_text_in_either_form(id in "\\PC*", text in ".*") {
            let flat = json!({ "id": id, "op": "type_text", "text": text });
            let nested = json!({ "id": id, "op": "type_text", "arguments": { "text": text } });
            for line in [format!("{flat}\r\n"), format!("\u{feff}{nested}")] {
                let (echoed, request) = parse(line.as_bytes());
                prop_assert_eq!(echoed, json!(id));
                prop_assert_eq!(json!(request.unwrap().arguments), json!({ "text": text }));
            }
        }

        #[test]
        fn a_line_without_an_op_is_refused_with_a_hint(line in prop::collection::vec(any::<u8>(), 0..200)) {
            prop_assert!(parse(&line).1.is_err_and(|failure| !failure.hint().is_empty()));
        }
    }
}
