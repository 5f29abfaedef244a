//! Writes files so that a reader sees the old contents or the new, never a part.

use std::io::{self, Write};
use std::path::Path;
use std::{fs, path};

/// Gives the file at `path` these contents. A file that has them already is left alone, so that nothing is rebuilt.
pub fn write_atomically(path: &Path, contents: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        // A device or a pipe must not be replaced by a file.
        return fs::write(path, contents);
    }
    if fs::read(path).is_ok_and(|old| old == contents) {
        return Ok(());
    }
    // A symbolic link stays, and its target is replaced.
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let create = |path: &Path| fs::File::create_new(path);
    let mut file = tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), create)?;
    file.write_all(contents)?;
    if let Some(metadata) = existing {
        file.as_file().set_permissions(metadata.permissions())?;
    }
    file.persist(&path)?;
    Ok(())
}
