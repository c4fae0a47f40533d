//! The X server of a private X11 session.

use std::path::Path;
use std::{fs, io};

/// The X authority address family that matches any host.
const ANY_FAMILY: [u8; 2] = [0xff, 0xff];

/// Writes an X authority file with a fresh cookie, which keeps the machine's other users out.
pub fn write_authority(path: &Path) -> io::Result<()> {
    let mut cookie = [0; 16];
    getrandom::fill(&mut cookie)?;
    let mut entry = ANY_FAMILY.to_vec();
    let (address, display) = (b"", b"");
    for field in [&address[..], display, b"MIT-MAGIC-COOKIE-1", &cookie] {
        entry.extend((field.len() as u16).to_be_bytes());
        entry.extend(field);
    }
    fs::write(path, entry)
}
