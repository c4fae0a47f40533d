//! A recording's file. All of this blocks, and so runs on a worker thread.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use agent_bridge_protocol::{Error, Result, output_file};

/// The formats that the shell's recorder chooses between.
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

/// The recorder deletes the file of every format that it tries, so it starts under another name.
pub fn scratch_stem(stem: &str) -> String {
    Path::new(stem)
        .with_file_name(format!(".agent-bridge-{}", glib::real_time()))
        .to_string_lossy()
        .into_owned()
}

/// Gives the growing file its real name, and returns that.
pub fn take_over(scratch: &str, stem: &str) -> Result<String> {
    let ending = FORMATS.iter().map(|(ending, _)| *ending).find(|ending| scratch.ends_with(ending));
    let path = format!("{stem}{}", ending.unwrap_or(FORMATS[1].0));
    // Some file systems have no permissions.
    let _ = fs::set_permissions(scratch, fs::Permissions::from_mode(0o600));
    fs::rename(scratch, &path).map_err(|error| output_file::cannot_write(Path::new(&path), &error))?;
    Ok(path)
}

/// Removes what a failed start has left.
pub fn discard(scratch_stem: &str) {
    for (ending, _) in FORMATS {
        let _ = fs::remove_file(format!("{scratch_stem}{ending}"));
    }
}

pub fn size(path: &str) -> Option<u64> {
    fs::metadata(path).ok().map(|metadata| metadata.len())
}
