//! Times the loops of `tests/benchmark` as compiled here and by whichever of clang, gcc and a JVM are installed.
//!
//! All read the same data, and each time counts only if the first call left the interpreter's checksum.

mod cpp;
mod jvm;
mod suite;

use adlc_arch::{Cpu, Target};
use clap::Parser;
use std::collections::HashMap;
use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use suite::Suite;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const OURS: &str = "vloop";

#[derive(Parser)]
struct Cli {
    /// Java files, each a class of loops [default: those of tests/benchmark]
    files: Vec<PathBuf>,
    /// The CPU level for every compiler
    #[arg(long, default_value = "native")]
    cpu: Cpu,
    /// The lengths of the arrays
    #[arg(long, value_delimiter = ',', default_value = "61,997,30011")]
    lengths: Vec<usize>,
    /// Time only the loops whose names contain this
    #[arg(long, default_value = "")]
    only: String,
    /// The command for clang
    #[arg(long, default_value = "clang++")]
    clang: String,
    /// The command for gcc
    #[arg(long, default_value = "g++")]
    gcc: String,
    /// The command for a JDK's launcher
    #[arg(long, default_value = "java")]
    java: String,
    /// The C++ compiler for the program that does the timing
    #[arg(long, default_value = "c++")]
    linker: String,
}

/// One loop at one length.
struct Row {
    class: String,
    length: usize,
    /// Nanoseconds a call, by compiler.
    times: HashMap<String, f64>,
}

impl Row {
    /// The time of the fastest of `peers` over ours.
    fn ratio(&self, peers: &[&str]) -> Option<f64> {
        Some(peers.iter().filter_map(|&peer| self.times.get(peer).copied()).reduce(f64::min)? / self.times.get(OURS)?)
    }
}

/// Runs a command, and returns what it printed.
fn output(command: &mut Command) -> Result<String> {
    let name = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("cannot run {name}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{name} failed, {}:\n{}", output.status, String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8_lossy(&output.stdout).into())
}

fn main() -> ExitCode {
    Cli::parse().run().inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

impl Cli {
    fn run(&self) -> Result<()> {
        self.cpu.check_host()?;
        let mut peers = vec![("clang", &*self.clang), ("gcc", &*self.gcc), ("c2", &*self.java)];
        peers.retain(|&(name, command)| {
            let version = output(Command::new(command).arg("--version"));
            println!(
                "{name}: {}",
                version.as_ref().map_or("not installed", |text| text.lines().next().unwrap_or_default())
            );
            version.is_ok()
        });
        let names: Vec<&str> = peers.iter().map(|&(name, _)| name).collect();
        let columns: String = [OURS].iter().chain(&names).map(|name| format!("{name:>11}")).collect();
        println!("\n{:34}{:>7}{columns}  best/{OURS}", "nanoseconds a call", "length");
        let mut rows = Vec::new();
        for file in self.files()? {
            rows.extend(self.time_file(&file, &peers, &names)?);
        }
        self.summarize(&rows, &names);
        Ok(())
    }

    fn files(&self) -> Result<Vec<PathBuf>> {
        if !self.files.is_empty() {
            return Ok(self.files.clone());
        }
        let folder = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("benchmark"))?;
        let mut files = folder.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        files.sort();
        Ok(files)
    }

    fn time_file(&self, file: &Path, peers: &[(&str, &str)], names: &[&str]) -> Result<Vec<Row>> {
        let suite = Suite::new(file, &Target::new(self.cpu), &self.lengths, &self.only)?;
        if suite.kernels.is_empty() {
            return Ok(Vec::new());
        }
        let (jvms, compilers): (Vec<_>, Vec<_>) = peers.iter().copied().partition(|&(name, _)| name == "c2");
        let mut lines = cpp::time(&suite, &compilers, &self.linker, self.cpu)?;
        for (_, java) in jvms {
            lines += &jvm::time(&suite, java, self.cpu)?;
        }
        let lines: Vec<Vec<&str>> = lines.lines().map(|line| line.split(' ').collect()).collect();
        let mut rows = Vec::new();
        for (kernel, call) in suite.calls() {
            let (name, mut times) = (format!("{}.{}", suite.class, kernel.name), HashMap::new());
            for line in &lines {
                match line[..] {
                    [data, compiler, time, checksum] if data == call.file && checksum.parse() == Ok(call.checksum) => {
                        times.insert(compiler.to_string(), time.parse()?);
                    }
                    [data, OURS, ..] if data == call.file => {
                        return Err(format!("{name} computes a wrong result").into());
                    }
                    _ => {}
                }
            }
            let row = Row { class: suite.class.clone(), length: call.length, times };
            let cells: String = [OURS].iter().chain(names).map(|&name| cell(row.times.get(name).copied(), 1)).collect();
            let remark = if kernel.is_vectorized { "" } else { "  scalar" };
            println!("{name:34}{:7}{cells} {}{remark}", call.length, cell(row.ratio(names), 2));
            rows.push(row);
        }
        Ok(rows)
    }

    fn summarize(&self, rows: &[Row], peers: &[&str]) {
        let columns: String = peers.iter().chain(&["best"]).map(|name| format!("{name:>11}")).collect();
        println!(
            "\nGeometric mean of each peer's time over {OURS}'s. The best is chosen for each row.\n{:16}{columns}",
            ""
        );
        let print = |label: &str, is_chosen: &dyn Fn(&Row) -> bool| {
            let mean = |peers: &[&str]| {
                let logs: Vec<f64> =
                    rows.iter().filter(|row| is_chosen(row)).filter_map(|row| row.ratio(peers)).map(f64::ln).collect();
                cell((!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp()), 2)
            };
            println!("{label:16}{}", peers.chunks(1).chain([peers]).map(mean).collect::<String>());
        };
        for class in rows.chunk_by(|one, other| one.class == other.class) {
            print(&class[0].class, &|row| row.class == class[0].class);
        }
        self.lengths.iter().for_each(|&length| print(&format!("length {length}"), &|row| row.length == length));
        print("all", &|_| true);
    }
}

fn cell(value: Option<f64>, decimals: usize) -> String {
    value.map_or(format!("{:>11}", "-"), |value| format!("{value:11.decimals$}"))
}
