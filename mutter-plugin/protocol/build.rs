//! Fingerprints the contract, so that a server can tell a plugin that was built from another one.

use std::hash::Hasher;
use std::{fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=src");
    let mut files = fs::read_dir("src")?.map(|file| Ok(file?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "rs"));
    files.sort();
    let mut hasher = fnv::FnvHasher::default();
    hasher.write(env!("CARGO_PKG_VERSION").as_bytes());
    for file in files {
        hasher.write(&fs::read(file)?);
    }
    println!("cargo::rustc-env=PROTOCOL_BUILD={:016x}", hasher.finish());
    Ok(())
}
