//! Checks random loop programs against the interpreter, and shrinks those that fail.
//!
//! The checks run in child processes, since a wrong access kills the process that makes it.

use adlc_arch::Cpu;
use adlc_java::Program;
use adlc_tests::mutants::Corpus;
use adlc_tests::{Harness, Summary, cases, generator, shrink};
use clap::{Parser, Subcommand};
use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Output};
use std::sync::mpsc;
use std::time::Duration;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PATIENCE: Duration = Duration::from_secs(30);
const METHODS_A_FILE: u64 = 250;

#[derive(Parser)]
struct Cli {
    #[command(subcommand)]
    action: Action,
    /// Check only these CPUs [default: each level of this host, and the host]
    #[arg(long, global = true, value_delimiter = ',')]
    cpu: Vec<Cpu>,
    /// The sets of arguments for each program
    #[arg(long, global = true, default_value_t = 16)]
    cases: usize,
    /// Also interpret the vectorised IR on every case
    #[arg(long, global = true)]
    deep: bool,
    /// Take the programs to be edited copies of the loops in tests/files and tests/benchmark
    #[arg(long, global = true)]
    mutants: bool,
}

#[derive(Subcommand)]
enum Action {
    /// Check the programs of the seeds from FIRST up to END, and print each failure shrunk
    Run {
        first: u64,
        end: u64,
        /// Stop after this many failures
        #[arg(long, default_value_t = 1)]
        failures: usize,
        /// Print only each failure's message
        #[arg(long)]
        no_shrink: bool,
    },
    /// Check every method of a Java file, with the arguments of a seed
    File {
        path: PathBuf,
        #[arg(default_value_t = 0)]
        seed: u64,
    },
    /// Print the program of a seed
    Print { seed: u64 },
    /// Write the programs of the seeds from FIRST up to END as Java files, to hold against a JVM
    Write { first: u64, end: u64, folder: PathBuf },
    /// Check seeds in this process, with a line for each that passes
    #[command(hide = true)]
    Worker { first: u64, end: u64 },
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let outcome = match cli.action {
        Action::Run { first, end, failures, no_shrink } => cli.run(first, end, failures, !no_shrink),
        Action::File { ref path, seed } => cli.check_file(path, seed),
        Action::Print { seed } => {
            cli.programs().and_then(|program| Ok(write!(std::io::stdout(), "{}", program(seed))?))
        }
        Action::Write { first, end, ref folder } => write_files(first, end, folder),
        Action::Worker { first, end } => cli.work(first, end),
    };
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

fn write_files(first: u64, end: u64, folder: &Path) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    for start in (first..end).step_by(METHODS_A_FILE as usize) {
        let class = generator::class(&format!("Random{start}"), start..end.min(start + METHODS_A_FILE));
        std::fs::write(folder.join(format!("Random{start}.java")), class)?;
    }
    Ok(())
}

/// Ends the process unless the sender is used or dropped in time.
fn watchdog() -> mpsc::Sender<()> {
    let (sender, receiver) = mpsc::channel();
    std::thread::spawn(move || {
        if std::iter::repeat_with(|| receiver.recv_timeout(PATIENCE)).find_map(|wait| wait.err())
            == Some(mpsc::RecvTimeoutError::Timeout)
        {
            eprintln!("Hang: no end after {PATIENCE:?}");
            std::process::exit(1);
        }
    });
    sender
}

/// What a failed child said, or how it died.
fn complaint(output: &Output) -> String {
    let said = String::from_utf8_lossy(&output.stderr);
    let said = said
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with("note:"))
        .take(3)
        .collect::<Vec<_>>()
        .join(" ");
    match said.split_once("panicked at") {
        Some((_, place)) => format!("Panic:{place}"),
        None if said.is_empty() => format!("Crash: {}", output.status),
        None => said,
    }
}

impl Cli {
    /// The source of each seed's program.
    fn programs(&self) -> Result<impl Fn(u64) -> String> {
        let corpus = self.mutants.then(Corpus::read).transpose()?;
        Ok(move |seed| match &corpus {
            Some(corpus) => corpus.mutant(seed, self.cases),
            None => generator::class("Random", seed..seed + 1),
        })
    }

    fn harness(&self) -> Harness {
        let mut harness = if self.cpu.is_empty() { Harness::new() } else { Harness::for_cpus(&self.cpu) };
        harness.interprets_vectors = self.deep;
        harness
    }

    fn check(&self, harness: &mut Harness, method: adlc_java::Method, seed: u64) -> Result<Summary> {
        let cases = cases::assorted(&method.lower()?.signature, seed, self.cases);
        Ok(harness.check(method, &cases).map_err(|mismatch| mismatch.to_string())?)
    }

    fn check_file(&self, path: &Path, seed: u64) -> Result<()> {
        let (program, mut harness, alive) =
            (Program::parse(&std::fs::read_to_string(path)?)?, self.harness(), watchdog());
        for method in program.methods().filter(|method| method.lower().is_ok()) {
            self.check(&mut harness, method, seed)?;
            alive.send(())?;
        }
        Ok(())
    }

    fn work(&self, first: u64, end: u64) -> Result<()> {
        let (source, mut harness, alive) = (self.programs()?, self.harness(), watchdog());
        for seed in first..end {
            let program = Program::parse(&source(seed))?;
            let summary = self.check(&mut harness, program.methods().last().ok_or("no method")?, seed)?;
            writeln!(std::io::stdout(), "{} {}", summary.vectorized_on.len(), summary.faults)?;
            alive.send(())?;
        }
        Ok(())
    }

    fn child(&self, arguments: &[&str]) -> Result<Output> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(arguments).arg(format!("--cases={}", self.cases)).args(self.deep.then_some("--deep"));
        command.args(self.mutants.then_some("--mutants"));
        Ok(command.args(self.cpu.iter().map(|cpu| format!("--cpu={cpu}"))).output()?)
    }

    fn run(&self, first: u64, end: u64, most_failures: usize, shrinks: bool) -> Result<()> {
        let (mut next, mut failures, mut vectorized, mut faults) = (first, 0, 0, 0);
        while next < end && failures < most_failures {
            let output = self.child(&["worker", &next.to_string(), &end.to_string()])?;
            for (levels, faulted) in
                String::from_utf8_lossy(&output.stdout).lines().filter_map(|line| line.split_once(' '))
            {
                (next, vectorized, faults) =
                    (next + 1, vectorized + usize::from(levels != "0"), faults + faulted.parse::<usize>()?);
            }
            if !output.status.success() {
                println!("seed {next}: {}", complaint(&output));
                if shrinks {
                    self.print_shrunk(next, complaint(&output))?;
                }
                (next, failures) = (next + 1, failures + 1);
            }
        }
        let passed = (next - first) as usize - failures;
        let (vectorized, faults) = (100 * vectorized / passed.max(1), 100 * faults / (passed * self.cases).max(1));
        println!(
            "{passed} programs passed; {vectorized}% had a vectorised loop, and {faults}% of the calls ended in a fault"
        );
        if failures == 0 { Ok(()) } else { Err(format!("{failures} failed").into()) }
    }

    fn print_shrunk(&self, seed: u64, mut message: String) -> Result<()> {
        let file = tempfile::NamedTempFile::new()?;
        let kind = |message: &str| message.split(':').next().map(String::from);
        let wanted = kind(&message);
        let smallest = shrink::shrink(&self.programs()?(seed), |source| {
            if !Program::parse(source).is_ok_and(|program| shrink::ends_quickly(&program, seed, self.cases)) {
                return false;
            }
            let written = std::fs::write(file.path(), source).map_err(Into::into);
            let output =
                written.and_then(|()| self.child(&["file", &file.path().to_string_lossy(), &seed.to_string()]));
            let failure = output.ok().filter(|output| !output.status.success()).map(|output| complaint(&output));
            failure.filter(|failure| kind(failure) == wanted).map(|failure| message = failure).is_some()
        });
        println!("shrunk: {message}\n{smallest}");
        Ok(())
    }
}
