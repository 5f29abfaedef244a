//! A line on the terminal that says what a long command is doing.

use std::fmt::Display;
use std::io::{IsTerminal, Write, stderr};

pub struct Progress {
    is_shown: bool,
}

impl Progress {
    pub fn new() -> Self {
        Self { is_shown: stderr().is_terminal() }
    }

    /// Shows `status` while `work` runs, and wipes it afterwards.
    pub fn during<T>(&self, status: impl Display, work: impl FnOnce() -> T) -> T {
        let status = format!("{:.70}", status.to_string());
        self.show(&status);
        let done = work();
        self.show(&" ".repeat(status.chars().count()));
        done
    }

    fn show(&self, text: &str) {
        if self.is_shown {
            let _ = write!(stderr(), "{text}\r");
        }
    }
}
