//! A recording's file. All of this blocks, and so runs on a worker thread.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use agent_bridge_protocol::{Error, Result, output_file};

/// The recorder picks one, and deletes the file of any that it tried before.
const FORMATS: [(&str, &str); 2] = [(".mp4", "video/mp4"), (".webm", "video/webm")];

/// The absolute path to record to, without an ending, once it is known to be safe to write.
pub fn prepare_stem(path: Option<&str>) -> Result<String> {
    let given = path.unwrap_or_default();
    let videos = glib::user_special_dir(glib::UserDirectory::Videos)
        .unwrap_or_else(|| glib::home_dir().join("Videos"));
    let mut stem =
        videos.join(FORMATS.iter().find_map(|(ending, _)| given.strip_suffix(ending)).unwrap_or(given));
    if given.is_empty() || given.ends_with('/') {
        let now = glib::DateTime::now_local()
            .and_then(|now| now.format("%Y-%m-%d_%H-%M-%S-%f"))
            .unwrap_or_default();
        stem.push(format!("agent-bridge-{now}"));
    }
    // The recorder pastes the path, unescaped, into a GStreamer pipeline's description.
    let is_plain =
        |text: &&str| !text.contains(|character: char| "\"\\".contains(character) || character.is_control());
    let text = stem.to_str().filter(is_plain).ok_or_else(|| {
        Error::invalid(
            "the path has a character that the recorder cannot take",
            "Leave out quotes, backslashes and control characters.",
        )
    })?;
    let folder = stem.parent().unwrap_or(Path::new("/"));
    let writable = fs::create_dir_all(folder)
        .and_then(|()| Ok(rustix::fs::access(folder, rustix::fs::Access::WRITE_OK)?));
    writable.map_err(|error| output_file::cannot_write(&stem, &error))?;
    for (ending, kind) in FORMATS {
        output_file::check_may_replace(Path::new(&format!("{text}{ending}")), kind)?;
    }
    Ok(text.to_owned())
}

/// Some file systems have no permissions.
pub fn make_private(path: &str) {
    let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o600));
}

pub fn size(path: &str) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.len())
}
