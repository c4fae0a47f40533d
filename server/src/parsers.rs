//! What must hold of each parser, whatever it is given. Property tests and the fuzzer both check this.

use agent_bridge_protocol::keys::parse_chord;
use agent_bridge_protocol::limits;

use crate::base::failure::{Failure, Result};
use crate::base::{Arguments, json, json_object};
use crate::frontends::guest::request;
use crate::frontends::lines::Line;
use crate::frontends::mcp::message;
use crate::pipeline::replay;
use crate::pipeline::run::{Origin, Plan, script};
use crate::registry;

pub struct Parser {
    pub name: &'static str,
    /// Valid input, to start from.
    pub samples: &'static [&'static str],
    parse: fn(&[u8]) -> Result<()>,
}

pub const ALL: [Parser; 6] = [
    Parser { name: "keys", samples: &["ctrl+shift+T", "Ctrl++", "cmd + PgDn", "é"], parse: keys },
    Parser {
        name: "scripts",
        samples: &[
            r#"ctrl+s, wait(1.5s), send("a\"\n"), click(e12), drag(1,2,3,4), hold(alt), scroll(1,2,-3)"#,
        ],
        parse: scripts,
    },
    Parser {
        name: "lines",
        samples: &[
            r#"{"id":1,"op":"click","x":1e3,"y":"2","modifiers":["ctrl"],"button":1}"#,
            r#"{"op":"screenshot","arguments":{"crop":{"x":0,"y":0,"width":9,"height":9},"format":"jpeg"}}"#,
            r#"{"op":"wait","name":"\ud83d\ude80","until":"gone","ms":5}"#,
        ],
        parse: lines,
    },
    Parser {
        name: "messages",
        samples: &[
            r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"wait","arguments":{"ms":1e1}}}"#,
        ],
        parse: messages,
    },
    Parser { name: "profiles", samples: &[include_str!("opt_in/chat/chatgpt.toml")], parse: profiles },
    Parser {
        name: "traces",
        samples: &[concat!(
            r#"{"v":1,"tool":"type_text","arguments":{"text":"${who} $${"}}"#,
            "\r\n# note\n",
            r#"{"tool":"drag","arguments":{"name":"A","to_x":1,"to_y":2},"ms":3}"#,
        )],
        parse: traces,
    },
];

impl Parser {
    /// Panics unless the input is taken, or is refused in words that fit a reply and say what to do.
    pub fn check(&self, input: &[u8]) {
        if let Err(failure) = (self.parse)(input) {
            assert!(!failure.message.is_empty() && !failure.hint().is_empty());
            assert!(failure.envelope(self.name).to_string().len() <= limits::RESULT_BYTES);
        }
    }
}

fn keys(input: &[u8]) -> Result<()> {
    assert!((1..=limits::CHORD_KEYS).contains(&parse_chord(&String::from_utf8_lossy(input))?.len()));
    Ok(())
}

fn scripts(input: &[u8]) -> Result<()> {
    let mut plan = Plan::new(&registry::REGISTRY);
    for (tool, arguments) in script::parse(&String::from_utf8_lossy(input), None)? {
        plan.add(Origin::Action(plan.len()), tool, json_object(arguments))?;
    }
    Ok(())
}

fn lines(input: &[u8]) -> Result<()> {
    if serde_json::from_slice::<serde_json::Value>(input).is_ok() {
        assert!(!matches!(json::parse(input), Err(json::Error::Syntax(_))));
    }
    let request = request::parse(input).1?;
    registry::find(&request.op)?.prepare(request.arguments).map(drop)
}

fn messages(input: &[u8]) -> Result<()> {
    match message::parse(Line::Whole(input.to_vec())) {
        message::Parsed::Refused(error, _) => Err(Failure::invalid(error.message, "Correct it.")),
        _ => Ok(()),
    }
}

fn profiles(input: &[u8]) -> Result<()> {
    registry::check_chat_profile(&String::from_utf8_lossy(input))
        .map_err(|why| Failure::invalid(why, "Correct it."))
}

fn traces(input: &[u8]) -> Result<()> {
    let values = Arguments::from_iter([("who".to_owned(), "${who}".into())]);
    replay::load(&String::from_utf8_lossy(input), values, &registry::REGISTRY).map(drop)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::Index;

    use super::*;

    fn samples() -> impl Iterator<Item = (&'static Parser, &'static str)> {
        ALL.iter().flat_map(|parser| parser.samples.iter().map(move |sample| (parser, *sample)))
    }

    #[test]
    fn every_sample_is_valid() {
        for (parser, sample) in samples() {
            assert_eq!(
                (parser.parse)(sample.as_bytes()).map_err(|failure| failure.message),
                Ok(()),
                "{sample}"
            );
        }
    }

    #[test]
    fn no_error_repeats_a_huge_input() {
        for (parser, sample) in samples() {
            for (place, _) in sample.char_indices().take(150) {
                parser.check(
                    [&sample[..place], &"é".repeat(limits::RESULT_BYTES), &sample[place..]]
                        .concat()
                        .as_bytes(),
                );
            }
        }
    }

    proptest! {
        #[test]
        fn a_damaged_sample_is_taken_or_clearly_refused(edits in prop::collection::vec((any::<Index>(), 0..4_usize, "[ -~\n\0é🚀]{0,4}"), 1..4)) {
            for (parser, sample) in samples() {
                let mut input = sample.as_bytes().to_vec();
                for (place, removed, added) in &edits {
                    let start = place.index(input.len() + 1);
                    input.splice(start..input.len().min(start + removed), added.bytes());
                }
                parser.check(&input);
            }
        }
    }
}
