//! Takes out of the state folder what release 0.1 kept there and must not last. All of this blocks.
//!
//! Its request records (version 1) held whole replies and a hash of the steps, and its chat ledgers held hashes
//! of messages. The replies are dropped. The hashes move to the runtime folder, and serve until logout.

use std::fs;
use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::details::{Details, Outcome};
use super::record::{self, Record, State};
use crate::base::folders::{self, Folders};

/// A server of the old release may still be running, so no mark can say that this has been done for good.
/// One file that fails does not keep the others from being scrubbed.
pub fn scrub(folders: &Folders) -> io::Result<()> {
    let mut outcome = Ok(());
    let mut each = |folder: &Path, upgrade: fn(&Path, &Folders) -> io::Result<()>| {
        for ending in ["json", "new"] {
            for file in folders::files_ending(folder, ending).unwrap_or_default() {
                if let Err(error) = upgrade(&file, folders) {
                    outcome = Err(error);
                }
            }
        }
    };
    each(&folders.request_records(), upgrade_record);
    each(&folders.state.join("chat"), move_ledger);
    outcome
}

/// Runs `work` unless a call is using the file. A draft that nobody is writing was left by a crash, and goes.
fn if_unused(path: &Path, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    let lock = folders::lock_file(&path.with_extension("lock"))?;
    match lock.try_lock() {
        Err(_) => Ok(()),
        Ok(()) if !path.exists() => Ok(()),
        Ok(()) if path.extension().is_some_and(|ending| ending == "new") => fs::remove_file(path),
        Ok(()) => work(),
    }
}

fn upgrade_record(path: &Path, folders: &Folders) -> io::Result<()> {
    let is_draft = path.extension().is_some_and(|ending| ending == "new");
    if !is_draft && fs::read(path).is_ok_and(|bytes| is_current(&bytes)) {
        return Ok(());
    }
    if_unused(path, || upgrade_locked(path, folders).map(drop))
}

fn is_current(bytes: &[u8]) -> bool {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    serde_json::from_slice(bytes).is_ok_and(|record: Versioned| record.version >= record::VERSION)
}

/// Gives the bytes of a record whose lock the caller holds, upgraded if need be.
pub fn upgrade_locked(path: &Path, folders: &Folders) -> io::Result<Vec<u8>> {
    let bytes = fs::read(path)?;
    if is_current(&bytes) {
        return Ok(bytes);
    }
    // A damaged record still shows that its request began.
    let old: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let state = Outcome::deserialize(&old).map_or(State::Begun, |outcome| State::of(&outcome));
    if let Some(steps) = old["steps"].as_str() {
        let mut details = Details::new(&folders.instance, steps.to_owned());
        details.clue = old["clue"].clone();
        // Without details, a repeat still sends nothing.
        let _ = details.save(&folders.request_details().join(path.file_name().unwrap_or_default()));
    }
    Record::new(None, state).save(path)?;
    fs::read(path)
}

fn move_ledger(path: &Path, folders: &Folders) -> io::Result<()> {
    if_unused(path, || {
        let moved = folders.chat_ledgers().join(path.file_name().unwrap_or_default());
        if !moved.exists() {
            folders::make_private(&folders.chat_ledgers())?;
            folders::replace_durably(&moved, &fs::read(path)?)?;
        }
        fs::remove_file(path)
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// As release 0.1 wrote them.
    const RECORDS: &str = include_str!("version-1.jsonl");
    const LEDGER: &str = r#"{"version":1,"last_sent":null,"handles":[["cgpt_0",["ab"]]]}"#;

    fn folders_in(root: &Path) -> Folders {
        let folders =
            Folders { state: root.join("state"), runtime: root.join("run"), instance: "now".into() };
        folders::make_private(&folders.request_records()).unwrap();
        folders
    }

    #[test]
    fn every_version_1_record_keeps_its_outcome_and_nothing_else() {
        let root = tempfile::tempdir().unwrap();
        let folders = folders_in(root.path());
        let path = |index: usize| folders.request_records().join(format!("{index}.json"));
        let damaged = &RECORDS[..RECORDS.find("4711").unwrap() + 4];
        for (index, record) in RECORDS.lines().chain([damaged]).enumerate() {
            fs::write(path(index), record).unwrap();
        }
        fs::write(path(9).with_extension("new"), RECORDS).unwrap();
        scrub(&folders).unwrap();

        let record = |index| serde_json::from_slice::<Value>(&fs::read(path(index)).unwrap()).unwrap();
        let succeeded = |effect| {
            let summary = json!({ "effect": effect, "steps_done": 1 });
            json!({ "version": 2, "shape": null, "state": "succeeded", "summary": summary })
        };
        let failed = json!({
            "version": 2, "shape": null, "state": "failed", "category": "target_not_found", "code": "stale_ref",
            "summary": {
                "effect": "partial", "steps_done": 1, "steps_total": 2, "action_index": 1, "tool": "click_element",
                "input_sent": true,
            },
        });
        let begun = json!({ "version": 2, "shape": null, "state": "begun" });
        assert_eq!(
            [0, 1, 2, 3, 4].map(record),
            [succeeded("confirmed"), succeeded("no_change"), failed, begun.clone(), begun]
        );
        assert!(!path(9).with_extension("new").exists());

        let details = Details::load(&folders.request_details().join("0.json"), "now").unwrap();
        assert!(RECORDS.contains(&details.fingerprint) && details.answer.is_none());
    }

    #[test]
    fn a_running_request_and_a_newer_record_are_left_alone() {
        let root = tempfile::tempdir().unwrap();
        let folders = folders_in(root.path());
        let [running, newer] = ["a.json", "b.json"].map(|name| folders.request_records().join(name));
        let texts = [RECORDS.lines().last().unwrap(), r#"{"version":3}"#];
        fs::write(&running, texts[0]).unwrap();
        fs::write(&newer, texts[1]).unwrap();
        let lock = folders::lock_file(&running.with_extension("lock")).unwrap();
        lock.lock().unwrap();
        scrub(&folders).unwrap();
        assert_eq!([running, newer].map(|path| fs::read_to_string(path).unwrap()), texts);
    }

    #[test]
    fn a_chat_ledger_moves_to_the_runtime_folder() {
        let root = tempfile::tempdir().unwrap();
        let folders = folders_in(root.path());
        let old = folders.state.join("chat/app.json");
        folders::make_private(old.parent().unwrap()).unwrap();
        fs::write(&old, LEDGER).unwrap();
        scrub(&folders).unwrap();
        assert!(!old.exists());
        assert_eq!(fs::read_to_string(folders.chat_ledgers().join("app.json")).unwrap(), LEDGER);
    }
}
