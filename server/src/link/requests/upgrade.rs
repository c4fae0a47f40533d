//! Removes private data that release 0.1 kept in the state folder. Every function here does blocking I/O.
//!
//! That release's request records (version 1) hold whole replies and a hash of the steps, and its chat
//! ledgers hold hashes of messages. The replies are dropped. The hashes move to the runtime folder, which
//! keeps them until logout.

use std::fs;
use std::io;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Map, Value};

use super::details::{Details, Outcome};
use super::record::{Record, State};
use crate::base::folders::{self, Folders};
use crate::base::store::{DRAFT_ENDING, StoreFile};

/// The keys of a version 1 reply or error that are safe to keep. Each is a count, a flag or a word of ours.
const LASTING_KEYS: [&str; 10] = [
    "ok",
    "effect",
    "steps_done",
    "steps_total",
    "action_index",
    "tool",
    "input_sent",
    "focus_restored",
    "prompt_sent",
    "conversation_handle",
];

/// Scrubs every record and ledger, and carries on past a file that fails. It leaves no "done" marker, because
/// a 0.1 server may still be running and writing such files.
pub fn scrub(folders: &Folders) -> io::Result<()> {
    let mut outcome = Ok(());
    let mut each = |folder: &Path, scrub_one: fn(&Path, &Folders) -> io::Result<()>| {
        for ending in ["json", DRAFT_ENDING] {
            for path in folders::files_ending(folder, ending).unwrap_or_default() {
                if let Err(error) = scrub_one(&path, folders) {
                    outcome = Err(error);
                }
            }
        }
    };
    each(&folders.request_records(), scrub_record);
    each(&folders.state.join("chat"), move_ledger);
    outcome
}

fn is_draft(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == DRAFT_ENDING)
}

/// Runs `work` unless a call is using the file. A draft that nobody is writing was left by a crash, and is removed.
fn if_unused(path: &Path, work: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    match StoreFile::<Record>::owning(path).try_lock()? {
        Some(_lock) if is_draft(path) && path.exists() => fs::remove_file(path),
        Some(_lock) if path.exists() => work(),
        _ => Ok(()),
    }
}

fn scrub_record(path: &Path, folders: &Folders) -> io::Result<()> {
    let file = StoreFile::<Record>::owning(path);
    if !is_draft(path) && file.read_outdated()?.is_none() {
        return Ok(());
    }
    if_unused(path, || upgrade_locked(&file, folders))
}

/// Rewrites a record of version 1 as version 2. The caller holds the record's lock.
pub fn upgrade_locked(file: &StoreFile<Record>, folders: &Folders) -> io::Result<()> {
    let Some(bytes) = file.read_outdated()? else { return Ok(()) };
    // A damaged record still shows that its request began.
    let old: Value = serde_json::from_slice(&bytes).unwrap_or_default();
    let state = Outcome::deserialize(&old).map_or(State::Begun, lasting_state);
    if let Some(steps) = old["steps"].as_str() {
        let mut details = Details::new(&folders.instance, steps.to_owned());
        details.clue = old["clue"].clone();
        let name = file.path().file_name().unwrap_or_default();
        // A failure to save the details is harmless: the record alone keeps a repeat from sending input.
        let _ = details.save(&StoreFile::owning(&folders.request_details().join(name)));
    }
    file.write(&Record { shape: None, state })
}

/// Moves a chat ledger to the runtime folder, unless that has one already. Both releases use the same format,
/// so the bytes are copied as they are.
fn move_ledger(path: &Path, folders: &Folders) -> io::Result<()> {
    if_unused(path, || {
        let moved = folders.chat_ledgers().join(path.file_name().unwrap_or_default());
        if !moved.exists() {
            folders::make_private(&folders.chat_ledgers())?;
            let draft = tempfile::NamedTempFile::new_in(folders.chat_ledgers())?;
            fs::write(&draft, fs::read(path)?)?;
            draft.persist(moved)?;
        }
        fs::remove_file(path)
    })
}

fn lasting_state(outcome: Outcome) -> State {
    let summary = |mut fields: Map<String, Value>| {
        fields.retain(|key, _| LASTING_KEYS.contains(&key.as_str()));
        fields
    };
    match outcome {
        Outcome::Succeeded { reply } => State::Succeeded { summary: summary(reply) },
        Outcome::Failed { category, code, details, .. } => {
            State::Failed { category, code, summary: summary(details) }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    /// Request records exactly as release 0.1 wrote them.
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

        let details = Details::load(&StoreFile::new(&folders.request_details(), "0"), "now").unwrap();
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
        let _lock = StoreFile::<Record>::owning(&running).lock().unwrap();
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
