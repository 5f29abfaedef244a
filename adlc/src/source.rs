//! The texts of a description, and positions in them.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{fs, io, io::Read};

use serde::{Deserialize, Serialize};

/// The largest file that is read. HotSpot's largest is under 1 MiB.
pub const MAX_FILE_BYTES: usize = 16 << 20;

/// Names one file of a [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(u32);

/// A range of bytes in one file. Spans sort in reading order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Span {
    /// The file.
    pub file: FileId,
    /// The offset of the first byte.
    pub start: u32,
    /// The offset after the last byte.
    pub end: u32,
}

impl Span {
    /// The span of `range` in `file`.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// From the start of this span to the end of a later one in the same file.
    pub fn to(self, last: Span) -> Span {
        if last.file == self.file { Span { end: last.end.max(self.end), ..self } } else { self }
    }

    /// Whether `inner` lies within this span.
    pub fn contains(self, inner: Span) -> bool {
        self.file == inner.file && self.start <= inner.start && inner.end <= self.end
    }

    /// The offsets, for slicing the file's text.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A position as people read it. Lines and columns count from 1, columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Location<'a> {
    /// The file's name.
    pub file: &'a str,
    /// The line.
    pub line: usize,
    /// The column.
    pub column: usize,
}

impl std::fmt::Display for Location<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}:{}:{}", self.file, self.line, self.column)
    }
}

/// One text and its name.
#[derive(Clone, Debug)]
pub struct SourceFile {
    name: String,
    text: String,
    path: Option<PathBuf>,
    line_starts: OnceLock<Vec<u32>>,
    line_marks: OnceLock<Vec<LineMark>>,
}

/// What a `#line` directive says of the text after it.
#[derive(Clone, Debug)]
pub(crate) struct LineMark {
    /// The start of the line after the directive.
    pub offset: usize,
    pub line: usize,
    pub file: Option<Arc<str>>,
}

impl SourceFile {
    /// The name that diagnostics show.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text, without a byte order mark and with `\n` line ends.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Where the text was read from, if it came from a file.
    pub fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// Records the file's `#line` directives, in order.
    pub(crate) fn set_line_marks(&self, marks: Vec<LineMark>) {
        self.line_marks.get_or_init(|| marks);
    }

    /// The file name and line number to show for `offset`, and the range of its line without the line end.
    pub(crate) fn line_at(&self, offset: usize) -> (&str, usize, Range<usize>) {
        let (line, range) = self.physical_line(offset);
        let marks = self.line_marks.get().map_or(&[][..], Vec::as_slice);
        match marks[..marks.partition_point(|mark| mark.offset <= offset)].last() {
            Some(mark) => {
                let lines_below = line - self.physical_line(mark.offset).0;
                (mark.file.as_deref().unwrap_or(&self.name), mark.line + lines_below, range)
            }
            None => (&self.name, line, range),
        }
    }

    fn physical_line(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let after_newlines = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_newlines).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        let end = starts.get(line).map_or(self.text.len(), |&next| next as usize - 1);
        (line, starts[line - 1] as usize..end)
    }
}

/// A file or folder that could not be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read {}: {cause}", path.display())]
pub struct ReadError {
    /// The file or folder.
    pub path: PathBuf,
    /// What went wrong.
    pub cause: io::Error,
}

/// The files of one description, in the order they are read.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    files: Vec<SourceFile>,
}

impl Sources {
    /// No files.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a text under a name.
    pub fn add(&mut self, name: impl Into<String>, text: impl Into<String>) -> FileId {
        let mut text: String = text.into();
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        let (line_starts, line_marks) = Default::default();
        self.files.push(SourceFile { name: name.into(), text, path: None, line_starts, line_marks });
        FileId(self.files.len() as u32 - 1)
    }

    /// Adds a file, or every `.ad` file under a folder. A folder's own files come before those of its subfolders,
    /// each in the order of their names.
    pub fn add_path(&mut self, path: impl AsRef<Path>) -> Result<(), ReadError> {
        let path = path.as_ref();
        let failed = |cause| ReadError { path: path.to_owned(), cause };
        if !path.is_dir() {
            return self.add_file(path).map_err(failed);
        }
        let known = self.files.len();
        let files_first = |entry: &walkdir::DirEntry| (entry.file_type().is_dir(), entry.file_name().to_owned());
        let is_hidden = |entry: &walkdir::DirEntry| entry.file_name().as_encoded_bytes().starts_with(b".");
        let walk = walkdir::WalkDir::new(path).min_depth(1).follow_links(true).sort_by_key(files_first);
        for entry in walk.into_iter().filter_entry(|entry| !is_hidden(entry)) {
            let entry = entry.map_err(|error| failed(error.into()))?;
            if entry.file_type().is_file() && entry.path().extension().is_some_and(|extension| extension == "ad") {
                self.add_path(entry.path())?;
            }
        }
        if self.files.len() == known {
            return Err(failed(io::Error::other("the folder holds no .ad file")));
        }
        Ok(())
    }

    fn add_file(&mut self, path: &Path) -> io::Result<()> {
        let file = fs::File::open(path)?;
        let limit = MAX_FILE_BYTES as u64 + 1;
        let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
        if file.take(limit).read_to_end(&mut bytes)? > MAX_FILE_BYTES {
            return Err(io::Error::other(format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20)));
        }
        let FileId(index) = self.add(path.display().to_string(), encoding_rs::UTF_8.decode(&bytes).0);
        self.files[index as usize].path = Some(path.to_owned());
        Ok(())
    }

    /// Every file, in order.
    pub fn files(&self) -> impl ExactSizeIterator<Item = (FileId, &SourceFile)> {
        self.files.iter().enumerate().map(|(index, file)| (FileId(index as u32), file))
    }

    /// One file.
    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// The text that a span covers.
    pub fn text(&self, span: Span) -> &str {
        &self.file(span.file).text[span.range()]
    }

    /// Where a span starts.
    pub fn location(&self, span: Span) -> Location<'_> {
        let file = self.file(span.file);
        let (name, line, range) = file.line_at(span.start as usize);
        Location { file: name, line, column: file.text[range.start..span.start as usize].chars().count() + 1 }
    }
}
