//! Short names for elements, which hold from one process to the next.
//!
//! They live in one file in the desktop's runtime folder. Its counter only rises, so no ref is given
//! twice in a login, even after the accessibility bus or the shell has restarted.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::bus::Object;
use super::node::Node;
use super::role::{Kind, Role};
use super::sheet::Place;

const VERSION: u32 = 1;
const MOST_REFS: usize = 10_000;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Referent {
    /// For a spreadsheet's cell, the sheet.
    pub object: Object,
    pub cell: Option<Place>,
    /// None for the shell.
    pub window: Option<u32>,
    role: Role,
    /// For items only: lists reuse a row's accessible for another item.
    name_hash: Option<u64>,
}

impl Referent {
    pub fn of(node: &Node, name: &str, window: Option<u32>) -> Self {
        // FNV-1a, which unlike std's hasher is the same in every release.
        let hash = || {
            name.bytes().fold(0xcbf2_9ce4_8422_2325_u64, |hash, byte| {
                (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
            })
        };
        Self {
            object: node.cell.as_ref().map_or(&node.object, |cell| &cell.sheet).clone(),
            cell: node.cell.as_ref().map(|cell| cell.place),
            window,
            role: node.role,
            name_hash: (node.kind() == Kind::Item).then(hash),
        }
    }

    fn key(&self) -> (Object, Option<Place>) {
        (self.object.clone(), self.cell)
    }
}

#[derive(Default, Serialize, Deserialize)]
struct Contents {
    version: u32,
    instance: String,
    last_id: u64,
    /// Least recently shown first.
    refs: Vec<(u64, Referent)>,
}

/// All of this blocks.
pub struct Store {
    pub folder: PathBuf,
    /// Of the accessibility bus and the shell together.
    pub instance: String,
}

impl Store {
    fn path(&self, ending: &str) -> PathBuf {
        self.folder.join(format!("gnome-agent-bridge-refs.{ending}"))
    }

    fn create(&self, ending: &str) -> io::Result<File> {
        File::options().write(true).create(true).truncate(true).mode(0o600).open(self.path(ending))
    }

    fn load(&self) -> io::Result<Contents> {
        let mut contents: Contents = match fs::read(self.path("json")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Contents::default(),
            read => serde_json::from_slice(&read?)?,
        };
        if contents.version > VERSION {
            return Err(io::Error::other("a newer gnome-agent-bridge wrote it"));
        }
        if contents.instance != self.instance {
            contents.refs.clear();
        }
        Ok(Contents { version: VERSION, instance: self.instance.clone(), ..contents })
    }

    /// The ref of each, the same as before if it had one.
    pub fn assign(&self, referents: Vec<Referent>) -> io::Result<Vec<String>> {
        let lock = self.create("lock")?;
        lock.lock()?;
        let mut contents = self.load()?;
        let known: HashMap<_, _> =
            contents.refs.iter().map(|(id, referent)| (referent.key(), (*id, referent))).collect();
        let mut shown = Vec::new();
        for referent in referents {
            let old = known.get(&referent.key()).filter(|(_, old)| **old == referent).map(|(id, _)| *id);
            contents.last_id += u64::from(old.is_none());
            shown.push((old.unwrap_or(contents.last_id), referent));
        }
        let names = shown.iter().map(|(id, _)| format!("e{id}")).collect();
        let renewed: std::collections::HashSet<_> =
            shown.iter().map(|(_, referent)| referent.key()).collect();
        contents.refs.retain(|(_, referent)| !renewed.contains(&referent.key()));
        contents.refs.extend(shown);
        contents.refs.drain(..contents.refs.len().saturating_sub(MOST_REFS));
        self.create("new")?.write_all(&serde_json::to_vec(&contents)?)?;
        fs::rename(self.path("new"), self.path("json"))?;
        Ok(names)
    }

    pub fn look_up(&self, name: &str) -> io::Result<Option<Referent>> {
        let id = name.trim().strip_prefix('e').and_then(|digits| digits.parse().ok());
        Ok(self.load()?.refs.into_iter().find(|(known, _)| Some(*known) == id).map(|(_, referent)| referent))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn referent(path: &str, name_hash: Option<u64>) -> Referent {
        Referent {
            object: Object::new(":1.5", path).unwrap(),
            cell: None,
            window: Some(1),
            role: Role(43),
            name_hash,
        }
    }

    #[test]
    fn a_ref_is_kept_while_its_element_is_and_never_given_again() {
        let folder = tempfile::tempdir().unwrap();
        let store = |instance: &str| Store { folder: folder.path().to_owned(), instance: instance.into() };
        assert_eq!(
            store("a").assign(vec![referent("/x", None), referent("/row", Some(1))]).unwrap(),
            ["e1", "e2"]
        );
        assert_eq!(
            store("a").assign(vec![referent("/row", Some(2)), referent("/x", None)]).unwrap(),
            ["e3", "e1"]
        );
        assert!(
            store("a").look_up("e1").unwrap() == Some(referent("/x", None))
                && store("a").look_up("e2").unwrap().is_none()
        );
        assert!(store("b").look_up("e1").unwrap().is_none());
        assert_eq!(store("b").assign(vec![referent("/x", None)]).unwrap(), ["e4"]);
    }
}
