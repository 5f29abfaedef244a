//! Output files that appear whole or not at all.

use crate::failure::{Failure, Result};
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;

/// Writes every file, and replaces none until all are on disk.
pub fn write_all(files: &[(&Path, &[u8])]) -> Result<()> {
    let failure = |path: &Path, error| Failure::new(format!("cannot write {}: {error}", path.display()));
    let staged = files.iter().map(|&(path, bytes)| stage(path, bytes).map_err(|error| failure(path, error)));
    for (staged, &(path, _)) in staged.collect::<Result<Vec<_>>>()?.into_iter().zip(files) {
        if let Some(staged) = staged {
            staged.persist(resolved(path)).map_err(|error| failure(path, error.error))?;
        }
    }
    Ok(())
}

/// Where a write to `path` lands, through any symbolic links.
pub fn resolved(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.into());
    let in_real_folder = || Some(absolute.parent()?.canonicalize().ok()?.join(absolute.file_name()?));
    absolute.canonicalize().ok().or_else(in_real_folder).unwrap_or(absolute)
}

fn stage(path: &Path, bytes: &[u8]) -> io::Result<Option<NamedTempFile>> {
    let existing = fs::metadata(path).ok();
    // A device or a pipe is written to, never replaced.
    if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
        return fs::write(path, bytes).map(|()| None);
    }
    let destination = resolved(path);
    let create = |path: &Path| fs::File::create_new(path);
    let mut staged = tempfile::Builder::new().make_in(destination.parent().unwrap_or(&destination), create)?;
    if let Some(existing) = existing {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.write_all(bytes)?;
    Ok(Some(staged))
}
