//! Tests of argument checking against the real tools' schemas.

use serde_json::{Value, json};

use super::{REGISTRY, find};
use crate::base::failure::Result;
use crate::base::json;
use crate::tools::arguments::conform;

fn conformed(tool: &str, arguments: Value) -> Result<Value> {
    let schema = &find(tool).unwrap().schema;
    conform(schema, arguments.as_object().unwrap().clone()).map(Value::Object)
}

#[test]
fn what_clients_mangle_is_accepted() {
    let given = json!({ "x": "12", "y": 3, "count": 2.0, "button": 3, "modifiers": "[\"ctrl\"]" });
    let expected = json!({ "x": 12.0, "y": 3.0, "count": 2, "button": "3", "modifiers": ["ctrl"] });
    assert_eq!(conformed("click", given).unwrap(), expected);

    let given = json!({ "crop": "{\"x\":1,\"y\":\"2\",\"width\":3,\"height\":4}", "include_cursor": "True", "monitor": null });
    let expected =
        json!({ "crop": { "x": 1.0, "y": 2.0, "width": 3.0, "height": 4.0 }, "include_cursor": true });
    assert_eq!(conformed("screenshot", given).unwrap(), expected);
    assert_eq!(conformed("screenshot", json!({ "crop": "1,2,3,4" })).unwrap()["crop"], expected["crop"]);
}

#[test]
fn the_argument_that_gemini_adds_is_ignored_on_every_tool_and_step() {
    for tool in REGISTRY.iter() {
        let outcome = |arguments| conformed(tool.name, arguments).map_err(|failure| failure.message);
        assert_eq!(outcome(json!({ "wait_for_previous": true })), outcome(json!({})), "{}", tool.name);
    }
    let step = json!({ "tool": "wait", "wait_for_previous": true });
    assert_eq!(
        conformed("run", json!({ "steps": [step] })).unwrap(),
        json!({ "steps": [{ "tool": "wait" }] })
    );
}

#[test]
fn a_number_given_for_text_stays_as_it_was_written() {
    let parsed = |tool, text: &str| conformed(tool, json::parse(text.as_bytes()).unwrap());
    for number in ["12.50", "1.10", "1e3", "12.0", "-0", "7", "12345678901234567890123", "1E999"] {
        assert_eq!(parsed("type_text", &format!(r#"{{"text":{number}}}"#)).unwrap()["text"], number);
        let launch = json!({ "app": "a", "files": format!("[{number}]") });
        assert_eq!(conformed("launch_app", launch).unwrap()["files"], json!([number]));
    }
    assert_eq!(parsed("type_text", r#"{"text":null}"#).unwrap_err().message, "text is missing");
    assert_eq!(parsed("screenshot", r#"{"crop":1.50}"#).unwrap_err().message, "crop is not valid");
    assert_eq!(
        parsed("click", r#"{"x":1.50,"y":1e2,"count":2.00,"window":12.0,"button":3.00}"#).unwrap(),
        json!({ "x": 1.5, "y": 100.0, "count": 2, "window": "12", "button": "3" })
    );
}

#[test]
fn zero_is_the_default_only_where_it_is_no_value() {
    assert_eq!(
        conformed("screenshot", json!({ "scale": 0, "quality": "0", "monitor": 0 })).unwrap(),
        json!({ "monitor": 0 })
    );
}

#[test]
fn a_refusal_says_what_is_valid() {
    for (arguments, message, hint) in [
        (json!({ "x": "NaN" }), "x is not valid", "Give x as a finite number."),
        (json!({ "x": 1e300 }), "x is out of range", "Give x as a finite number."),
        (json!({ "count": 6 }), "count is out of range", "Give count as a whole number from 1 to 5."),
        (json!({ "count": 1.5 }), "count is not valid", "Give count as a whole number from 1 to 5."),
    ] {
        let failure = conformed("click", arguments).unwrap_err();
        assert_eq!((failure.message.as_str(), failure.hint()), (message, hint));
    }
    assert!(
        conformed("click", json!({ "buton": 1 })).unwrap_err().hint().starts_with("Did you mean button?")
    );
    assert_eq!(
        conformed("screenshot", json!({ "crop": { "x": 1 } })).unwrap_err().message,
        "crop.y is missing"
    );
}

#[test]
fn the_arguments_that_are_typed_or_copied_are_secret() {
    for (tool, secrets) in [
        ("type_text", &["text"][..]),
        ("set_value", &["text"]),
        ("clipboard_set", &["text", "base64"]),
        ("wait", &[]),
    ] {
        assert_eq!(find(tool).unwrap().secret_arguments, secrets);
    }
}
