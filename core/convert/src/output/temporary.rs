//! Temporary files that are to take another's place.

use std::fs::File;
use std::io;
use std::path::Path;

use tempfile::NamedTempFile;

/// Starts the name of whatever is not yet in its place.
pub(super) const PREFIX: &str = ".tidemark";

/// A temporary file in the folder of `path`, with the owner and the mode of the file that is there.
/// Renaming it to `path` replaces that file in one step.
pub fn temporary_beside(path: &Path) -> io::Result<NamedTempFile> {
    let create = |new: &Path| create_like(new, path);
    tempfile::Builder::new()
        .prefix(PREFIX)
        .make_in(path.parent().unwrap_or(Path::new("")), create)
}

/// A new file with the owner and the mode of `old`, if that is there. It is never open to more
/// people than that.
#[cfg(unix)]
fn create_like(path: &Path, old: &Path) -> io::Result<File> {
    use std::os::unix::fs::{MetadataExt, OpenOptionsExt, PermissionsExt, fchown};

    let Ok(old) = old.metadata() else {
        return File::create_new(path);
    };
    let file = File::options()
        .write(true)
        .create_new(true)
        .mode(old.mode() & 0o700)
        .open(path)?;
    // Only root can give a file away, and only a member can give it to a group.
    let has_its_group = fchown(&file, Some(old.uid()), Some(old.gid()))
        .or_else(|_| fchown(&file, None, Some(old.gid())));
    let kept_bits = if has_its_group.is_ok() { 0o777 } else { 0o707 };
    // Some file systems have no modes.
    _ = file.set_permissions(std::fs::Permissions::from_mode(old.mode() & kept_bits));
    Ok(file)
}

#[cfg(not(unix))]
fn create_like(path: &Path, _old: &Path) -> io::Result<File> {
    File::create_new(path)
}
