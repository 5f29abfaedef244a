//! Generating from a build script.

use std::path::{Path, PathBuf};
use std::{env, io};

use crate::backend::{Backend, Generic};
use crate::compilation::{Compilation, compile_ir};
use crate::source::{ReadError, Sources};

/// Compiles the description in a file or a folder to `description.rs` in `OUT_DIR`, with the [`Generic`] backend.
///
/// On a mistake it prints the diagnostics and ends the build script.
///
/// ```no_run
/// adlc::build("ad");
/// ```
pub fn build(path: impl AsRef<Path>) {
    Build::new().path(path).write("description.rs");
}

/// The inputs of a description, for a build script. They are read in the order given.
///
/// ```no_run
/// adlc::Build::new().text("ir.ad", "operator Halt() -> void;").path("rules.ad").write("target.rs");
/// ```
///
/// The crate then has `include!(concat!(env!("OUT_DIR"), "/target.rs"));`, and depends on `adlc-runtime`.
#[must_use = "nothing is generated until `write` is called"]
pub struct Build {
    inputs: Vec<Input>,
    backend: Box<dyn Backend>,
    out_dir: Option<PathBuf>,
}

enum Input {
    Path(PathBuf),
    Text(String, String),
}

/// Why nothing was generated. An earlier output is left as it was.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// An input could not be read.
    #[error("error: {0}")]
    Read(#[from] ReadError),
    /// The description has errors. These are its diagnostics, in rustc's layout.
    #[error("{0}")]
    Description(String),
    /// The output could not be written.
    #[error("error: cannot write {}: {}", .0.display(), .1)]
    Write(PathBuf, #[source] io::Error),
    /// There is nowhere to write to.
    #[error("error: OUT_DIR is not set: outside a build script, call `Build::out_dir`")]
    NoOutDir,
}

impl Default for Build {
    fn default() -> Self {
        Self { inputs: Vec::new(), backend: Box::new(Generic::default()), out_dir: None }
    }
}

impl Build {
    /// No inputs, and the [`Generic`] backend.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a file, or every `.ad` file under a folder. Cargo runs the script again when it changes.
    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.inputs.push(Input::Path(path.as_ref().to_owned()));
        self
    }

    /// Adds a text, under the name that diagnostics show.
    pub fn text(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.inputs.push(Input::Text(name.into(), text.into()));
        self
    }

    /// Adds pairs of a name and a text, such as those of the crate `ad-files`.
    pub fn texts(self, texts: &[(&str, &str)]) -> Self {
        texts.iter().fold(self, |build, &(name, text)| build.text(name, text))
    }

    /// Sets what binds the encodings.
    pub fn backend(self, backend: impl Backend + 'static) -> Self {
        Self { backend: Box::new(backend), ..self }
    }

    /// Writes to this folder rather than to `OUT_DIR`.
    pub fn out_dir(self, folder: impl Into<PathBuf>) -> Self {
        Self { out_dir: Some(folder.into()), ..self }
    }

    /// Writes the tables to `file` in the output folder. On a mistake it prints the diagnostics and ends the process.
    pub fn write(self, file: impl AsRef<Path>) {
        self.try_write(file).unwrap_or_else(|error| fail(&error));
    }

    /// Like [`Self::write`], but writes only the `Op` enum and the table of types.
    pub fn write_ir(self, file: impl AsRef<Path>) {
        self.try_write_ir(file).unwrap_or_else(|error| fail(&error));
    }

    /// Writes the tables to `file` in the output folder, unless it holds them already. Warnings go to Cargo.
    pub fn try_write(self, file: impl AsRef<Path>) -> Result<(), BuildError> {
        let output = self.output(file.as_ref())?;
        let compilation = Compilation::new(self.sources()?, self.backend);
        let report = compilation.diagnostics.render(&compilation.sources, false);
        let Some(rust) = compilation.rust() else { return Err(BuildError::Description(report)) };
        for line in report.lines().filter(|line| !line.is_empty()) {
            println!("cargo::warning={line}");
        }
        write_if_changed(output, &rust)
    }

    /// Like [`Self::try_write`], but writes only the `Op` enum and the table of types.
    pub fn try_write_ir(self, file: impl AsRef<Path>) -> Result<(), BuildError> {
        let (output, sources) = (self.output(file.as_ref())?, self.sources()?);
        let rust = compile_ir(&sources).map_err(|errors| BuildError::Description(errors.render(&sources, false)))?;
        write_if_changed(output, &rust)
    }

    fn output(&self, file: &Path) -> Result<PathBuf, BuildError> {
        let folder = self.out_dir.clone().or_else(|| env::var_os("OUT_DIR").map(PathBuf::from));
        Ok(folder.ok_or(BuildError::NoOutDir)?.join(file))
    }

    fn sources(&self) -> Result<Sources, ReadError> {
        // Without any such line, Cargo would run the script whenever a file of the package changes.
        println!("cargo::rerun-if-env-changed=OUT_DIR");
        let mut sources = Sources::new();
        for input in &self.inputs {
            match input {
                Input::Text(name, text) => drop(sources.add(name, text)),
                Input::Path(path) => {
                    let Some(name) = path.to_str().filter(|name| !name.contains(['\n', '\r'])) else {
                        let cause = io::Error::other("Cargo can only watch a path that is one line of text");
                        return Err(ReadError { path: path.clone(), cause });
                    };
                    println!("cargo::rerun-if-changed={name}");
                    sources.add_path(path)?;
                }
            }
        }
        Ok(sources)
    }
}

fn write_if_changed(path: PathBuf, text: &str) -> Result<(), BuildError> {
    crate::output::write_atomically(&path, text.as_bytes()).map_err(|cause| BuildError::Write(path, cause))
}

fn fail(error: &BuildError) -> ! {
    eprintln!("{}", error.to_string().trim_end());
    std::process::exit(1)
}
