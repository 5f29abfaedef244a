//! Why a command stops, and how that is told.

use annotate_snippets::{Level, Renderer};
use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

pub type Result<T> = std::result::Result<T, Failure>;

pub enum Failure {
    /// A whole report, with its colours.
    Rendered(String),
    /// Whoever read the output has stopped, which is their choice and no error.
    ClosedPipe,
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        let title = Level::ERROR.primary_title(message.to_string());
        Self::Rendered(Renderer::styled().render(&[annotate_snippets::Group::with_title(title)]))
    }

    pub fn report(self) -> ExitCode {
        let Self::Rendered(report) = self else { return ExitCode::SUCCESS };
        note(report);
        ExitCode::FAILURE
    }
}

/// For errors of standard output. Those of files get their path first.
impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::ClosedPipe,
            _ => Self::new(format!("cannot write the output: {error}")),
        }
    }
}

impl From<adlc_codegen::Error> for Failure {
    fn from(error: adlc_codegen::Error) -> Self {
        Self::new(error)
    }
}

impl From<adlc_arch::CpuError> for Failure {
    fn from(error: adlc_arch::CpuError) -> Self {
        Self::new(error)
    }
}

/// Writes a line to standard error. If that is closed there is nobody to tell, and the work goes on.
pub fn note(line: impl Display) {
    let _ = anstream::stderr().write_all(format!("{line}\n").as_bytes());
}
