//! What one line from the client says. Pure.

use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, JsonRpcMessage, RequestId};
use serde::Deserializer;
use serde::de::{DeserializeOwned, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;

use crate::base::{Arguments, json};
use crate::frontends::lines::Line;

/// The longest line that is read. It fits the largest clipboard in base64.
pub const LINE_BYTES: usize = 64 << 20;
/// The size limit of a message apart from a tool's arguments. It is small because rmcp copies that part
/// several times while parsing it.
const ENVELOPE_BYTES: usize = 64 << 10;

pub enum Parsed {
    Message(Box<ClientJsonRpcMessage>),
    Refused(ErrorData, Option<RequestId>),
    /// An invalid message that needs no reply, because it is a notification or has no readable id.
    Ignored,
}

/// Returns an upper bound on the memory that the parsed line takes. JSON values are counted by the brackets,
/// colons and commas that precede them.
pub fn memory_for(line: &Line) -> usize {
    const VALUE_BYTES: usize = 200;
    let (Line::Whole(text) | Line::TooLong(text)) = line;
    let values = text.iter().filter(|byte| b"[{:,".contains(byte)).take(json::MOST_VALUES).count();
    text.len() + values * VALUE_BYTES
}

pub fn parse(line: Line) -> Parsed {
    let refused = |why: String, id| Parsed::Refused(ErrorData::invalid_request(why, None), id);
    let text = match line {
        Line::Whole(text) => text,
        Line::TooLong(start) => {
            let why = format!("The message is over {} MiB. Send less at a time.", LINE_BYTES >> 20);
            return refused(why, id_in(&start));
        }
    };
    let mut envelope = match json::parse(&text) {
        Ok(message) => message,
        Err(error) => {
            let why = format!("The message cannot be read, because {error}.");
            return id_in(&text).map_or(Parsed::Ignored, |id| refused(why, Some(id)));
        }
    };
    let is_notification = envelope.get("method").is_some() && envelope.get("id").is_none();
    let arguments = take_tool_arguments(&mut envelope);
    json::forget_spelling(&mut envelope);
    let message = match text.len() > ENVELOPE_BYTES && envelope.to_string().len() > ENVELOPE_BYTES {
        true => Err(format!("Apart from a tool's arguments, a message may have {ENVELOPE_BYTES} bytes.")),
        false => serde_json::from_value(envelope).map_err(|_| "This is no JSON-RPC 2.0 message.".to_owned()),
    };
    match message {
        Ok(mut message) => {
            if let JsonRpcMessage::Request(request) = &mut message
                && let ClientRequest::CallToolRequest(call) = &mut request.request
            {
                call.params.arguments = arguments;
            }
            Parsed::Message(Box::new(message))
        }
        Err(_) if is_notification => Parsed::Ignored,
        Err(why) => refused(why, id_in(&text)),
    }
}

/// The arguments bypass rmcp's parser, so that they are never copied and their numbers keep their spelling.
fn take_tool_arguments(message: &mut Value) -> Option<Arguments> {
    let is_call = message["method"] == "tools/call";
    message.pointer_mut("/params/arguments").filter(|_| is_call)?.as_object_mut().map(std::mem::take)
}

/// The id of a message that cannot be parsed whole, if it comes before the fault.
fn id_in(text: &[u8]) -> Option<RequestId> {
    id_of_type(text)
        .map(RequestId::Number)
        .or_else(|| id_of_type::<String>(text).map(|id| RequestId::String(id.into())))
}

fn id_of_type<T: DeserializeOwned>(text: &[u8]) -> Option<T> {
    struct IdFinder<'a, T>(&'a mut Option<T>);

    impl<'de, T: DeserializeOwned> Visitor<'de> for IdFinder<'_, T> {
        type Value = ();

        fn expecting(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            formatter.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut fields: A) -> Result<(), A::Error> {
            while let Some(key) = fields.next_key::<String>()? {
                if key == "id" {
                    *self.0 = Some(fields.next_value()?);
                } else {
                    fields.next_value::<IgnoredAny>()?;
                }
            }
            Ok(())
        }
    }

    let mut id = None;
    // The text is known to be faulty, so only what was found on the way matters.
    let _ = serde_json::Deserializer::from_slice(text).deserialize_map(IdFinder(&mut id));
    id
}

#[cfg(test)]
mod tests {
    use super::*;

    fn refused_id(line: Line) -> Option<RequestId> {
        let Parsed::Refused(_, id) = parse(line) else { panic!("it was not refused") };
        id
    }

    #[test]
    fn only_a_tool_s_arguments_keep_the_spelling_of_their_numbers() {
        let line = br#"{"jsonrpc":"2.0","id":1e1,"method":"tools/call","params":{"name":"a","arguments":{"b":1e1}}}"#;
        let Parsed::Message(message) = parse(Line::Whole(line.into())) else { panic!("it was not taken") };
        let Some((ClientRequest::CallToolRequest(call), id)) = message.into_request() else {
            panic!("it is no call")
        };
        assert_eq!(id, RequestId::Number(10));
        assert_eq!(json::number_text(&call.params.arguments.unwrap()["b"]).unwrap(), "1e1");
    }

    #[test]
    fn a_request_that_cannot_be_taken_is_refused_under_its_id() {
        let id = Some(RequestId::Number(7));
        assert_eq!(refused_id(Line::TooLong(br#"{"id":7,"params":{"text":"cut of"#.into())), id);
        for params in [
            format!("[{}0]", "0,".repeat(json::MOST_VALUES)),
            format!(r#"{{"a":"{}"}}"#, "b".repeat(ENVELOPE_BYTES)),
        ] {
            let line = format!(r#"{{"jsonrpc":"2.0","method":"ping","params":{params},"id":7}}"#);
            assert_eq!(refused_id(Line::Whole(line.into())), id);
        }
        assert_eq!(refused_id(Line::Whole(br#"{"id":"a"}"#.into())), Some(RequestId::String("a".into())));
    }
}
