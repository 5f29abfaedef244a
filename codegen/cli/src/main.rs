//! The `vloop` command: compiles loops written in Java to vector code for x86-64.
//!
//! ```text
//! vloop run Audio.java
//! vloop compile Audio.java --cpu x86-64-v3 -o audio.o --header audio.h
//! ```

mod asm;
mod calibrate;
mod compile;
mod explain;
mod failure;
mod header;
mod output;
mod progress;
mod run;
mod session;
mod source;

use clap::{Parser, Subcommand};
use std::process::ExitCode;

/// It also replaces C's `malloc`, which tree-sitter calls for every node.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Compiles loops written in Java to vector code for x86-64.
#[derive(Parser)]
#[command(version, propagate_version = true, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const AFTER_HELP: &str = "\
Examples:
  vloop run Audio.java
  vloop explain Audio.java --method mix
  vloop compile Audio.java --cpu x86-64-v3 -o audio.o --header audio.h

Exit status: 0 on success, 1 if the input or a result is wrong, 2 if the command line is.";

#[derive(Subcommand)]
enum Command {
    /// Run each method, check it against the interpreter, and time it against its scalar version
    Run(run::Arguments),
    /// Write an ELF object with one C function, Class_method, for each static method
    Compile(compile::Arguments),
    /// Show on the source how each loop is vectorised, or what prevents it
    Explain(session::Arguments),
    /// Print the machine code, with each instruction's source line and rule
    Asm(session::Arguments),
    /// Measure each pipe class on this host, beside the pipeline model's figures
    Calibrate(calibrate::Arguments),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Run(arguments) => run::run(&arguments),
        Command::Compile(arguments) => compile::compile(&arguments),
        Command::Explain(arguments) => explain::explain(&arguments),
        Command::Asm(arguments) => asm::print(&arguments),
        Command::Calibrate(arguments) => calibrate::calibrate(&arguments),
    };
    outcome.map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
