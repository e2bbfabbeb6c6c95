//! Replacing a file in one step, through a draft beside it.
//!
//! A writer locks its draft, and the system lifts the lock when the process ends. So a draft that can be
//! locked was left by a save that never ended, and the next save in that folder removes it.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::file::failed;
use crate::Error;

/// Writes a draft and renames it, so that the target is always whole.
pub(super) fn write(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    // Renaming would replace a link, and not the file behind it.
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let old = fs::metadata(&target).ok();
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(failed("write", path)(io::Error::other(
            "it is not a regular file that may be written",
        )));
    }
    remove_abandoned(&target.with_file_name("."));
    let (draft, mut file) = create_beside(&target).map_err(failed("write", path))?;
    let placed = old
        .map_or(Ok(()), |old| file.set_permissions(old.permissions()))
        .and_then(|()| file.write_all(bytes))
        .and_then(|()| file.sync_all())
        .and_then(|()| fs::rename(&draft, &target));
    placed.inspect_err(|_| _ = fs::remove_file(&draft)).map_err(failed("write", path))
}

/// A new draft, which is locked where the file system has locks.
fn create_beside(target: &Path) -> io::Result<(PathBuf, File)> {
    static DRAFTS: AtomicU64 = AtomicU64::new(0);
    loop {
        let name = format!(".mass-{}-{}.tmp", std::process::id(), DRAFTS.fetch_add(1, Relaxed));
        let draft = target.with_file_name(name);
        match File::create_new(&draft) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            created => {
                let file = created?;
                _ = file.lock();
                // Another save may have taken it for abandoned before it was locked.
                if draft.exists() {
                    return Ok((draft, file));
                }
            }
        }
    }
}

fn is_draft(name: &str) -> bool {
    let numbers =
        name.strip_prefix(".mass-").and_then(|it| it.strip_suffix(".tmp")?.split_once('-'));
    numbers
        .is_some_and(|(process, nth)| process.parse::<u32>().is_ok() && nth.parse::<u64>().is_ok())
}

/// A failure here is no reason to fail the save.
fn remove_abandoned(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        if entry.file_name().to_str().is_some_and(is_draft)
            && entry.file_type().is_ok_and(|it| it.is_file())
            && let Ok(file) = File::open(entry.path())
            && file.try_lock().is_ok()
        {
            _ = fs::remove_file(entry.path());
        }
    }
}
