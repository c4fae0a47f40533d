//! Fuzzes the parser that `PARSER` names, after putting its samples into the folder `CORPUS`.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;
use std::{env, fs};

use gnome_agent_bridge::parsers::{ALL, Parser};

static CHOSEN: LazyLock<&Parser> = LazyLock::new(|| {
    let name = env::var("PARSER").unwrap_or_default();
    ALL.iter().find(|parser| parser.name == name).expect("PARSER should name one in server/src/parsers.rs")
});

fn plant_samples() {
    let corpus = PathBuf::from(env::var_os("CORPUS").expect("CORPUS should name a folder"));
    for (index, sample) in CHOSEN.samples.iter().enumerate() {
        fs::write(corpus.join(format!("sample-{index}")), sample).expect("CORPUS should be writable");
    }
}

libfuzzer_sys::fuzz_target!(init: plant_samples(), |input: &[u8]| CHOSEN.check(input));
