//! The `adlc` command.

mod arguments;
mod dump;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use adlc::Compilation;
use adlc::backend::{Backend, Generic};
use adlc::diagnostic::{Diagnostic, Diagnostics, Level};
use adlc::hotspot::Port;
use adlc::source::{ReadError, Sources};
use arguments::{BackendName, Command, Defines, Input, MessageFormat};

/// Why a command did not succeed.
#[derive(Debug, thiserror::Error)]
enum Failure {
    /// The diagnostics have been printed.
    #[error("the description has errors")]
    Diagnosed,
    /// The tree or the rule that was asked about is wrong.
    #[error("{0}")]
    Unanswered(String),
    #[error("{0}")]
    Usage(String),
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("cannot write {0}: {1}")]
    Write(String, io::Error),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

type Outcome<T = ()> = Result<T, Failure>;

fn main() -> ExitCode {
    let (command, defines) = arguments::parse();
    let Err(failure) = run(command, defines) else { return ExitCode::SUCCESS };
    let _ = match &failure {
        Failure::Diagnosed => Ok(()),
        Failure::Unanswered(diagnostic) if diagnostic.starts_with("error") => writeln!(io::stderr(), "{diagnostic}"),
        _ => writeln!(io::stderr(), "error: {failure}"),
    };
    ExitCode::from(if matches!(failure, Failure::Diagnosed | Failure::Unanswered(_)) { 1 } else { 2 })
}

fn run(command: Command, defines: Defines) -> Outcome {
    match command {
        Command::Check { input, hotspot } if hotspot.hotspot => {
            let sources = read(&input)?;
            let port = Port::read(&sources, defines);
            let outcome = report(&input, &sources, port.diagnostics.iter(), Stream::Output);
            // The process is about to end, and freeing the tree node by node takes a tenth of its time.
            std::mem::forget(port);
            outcome
        }
        Command::Check { input, .. } => compile(&input, Stream::Output).map(drop),
        Command::Generate { input, output } => generate(&input, output.as_deref()),
        Command::Expand { input, rule } => {
            print(&compile(&input, Stream::Error)?.expand(rule.as_deref()).map_err(Failure::Unanswered)?)
        }
        Command::Dump { input, hotspot, .. } => {
            let model = if hotspot.hotspot {
                let sources = read(&input)?;
                dump::port(&sources, &read_port(&input, &sources, defines)?.ast)
            } else {
                let compilation = compile(&input, Stream::Error)?;
                dump::description(&compilation.sources, compilation.description().ok_or(Failure::Diagnosed)?)?
            };
            print(&(serde_json::to_string_pretty(&model)? + "\n"))
        }
        Command::Explain { tree, cpu, mut input, hotspot } => {
            let tree = tree.map_or_else(|| take_tree(&mut input.paths), Ok)?;
            if hotspot.hotspot {
                return explain_port(&input, defines, tree);
            }
            print(&compile(&input, Stream::Error)?.explain(&tree, cpu.as_deref()).map_err(Failure::Unanswered)?)
        }
    }
}

fn read(input: &Input) -> Outcome<Sources> {
    let mut sources = Sources::new();
    input.paths.iter().try_for_each(|path| sources.add_path(path))?;
    Ok(sources)
}

fn compile(input: &Input, json_stream: Stream) -> Outcome<Compilation> {
    let backend: Box<dyn Backend> = match input.backend {
        #[cfg(feature = "x86")]
        BackendName::X86 => Box::new(adlc::x86::X86Backend::default()),
        BackendName::Generic => Box::new(Generic::default()),
    };
    let compilation = Compilation::new(read(input)?, backend);
    report(input, &compilation.sources, compilation.diagnostics.iter(), json_stream)?;
    Ok(compilation)
}

/// Reads a port for a command other than `check`. Every real port has warnings, so only errors are shown.
fn read_port<'a>(input: &Input, sources: &'a Sources, defines: Defines) -> Outcome<Port<'a>> {
    let port = Port::read(sources, defines);
    let failures = port.diagnostics.iter().filter(|diagnostic| input.deny_warnings || diagnostic.level == Level::Error);
    report(input, sources, failures, Stream::Error)?;
    Ok(port)
}

fn generate(input: &Input, output: Option<&Path>) -> Outcome {
    let compilation = compile(input, Stream::Error)?;
    let rust = compilation.rust().ok_or(Failure::Diagnosed)?;
    let Some(output) = output else { return print(&rust) };
    let mut inputs = compilation.sources.files().filter_map(|(_, file)| file.path()?.canonicalize().ok());
    if output.canonicalize().is_ok_and(|output| inputs.any(|input| input == output)) {
        return Err(Failure::Usage(format!("{} is one of the description's files", output.display())));
    }
    let written = adlc::output::write_atomically(output, rust.as_bytes());
    written.map_err(|error| Failure::Write(output.display().to_string(), error))
}

fn take_tree(paths: &mut Vec<PathBuf>) -> Outcome<String> {
    match paths.iter().position(|path| path.to_string_lossy().starts_with('(')) {
        Some(_) if paths.len() == 1 => Err(Failure::Usage("give the description's files after the tree".into())),
        Some(index) => Ok(paths.remove(index).to_string_lossy().into_owned()),
        None => Err(Failure::Usage("give a tree to explain, in parentheses or with --tree".into())),
    }
}

fn explain_port(input: &Input, defines: Defines, tree: String) -> Outcome {
    let sources = read(input)?;
    let port = read_port(input, &sources, defines)?;
    let mut query = Sources::new();
    let file = query.add("<tree>", tree);
    match adlc::syntax::parse_pattern(&query, file).and_then(|tree| port.explain(&tree)) {
        Ok(explanation) => print(&explanation.to_string()),
        Err(error) => report(input, &query, std::iter::once(&*error), Stream::Error),
    }
}

/// Where diagnostics in JSON go: to standard output, unless the command prints its result there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Output,
    Error,
}

/// Prints the diagnostics that are not allowed, and fails if they call for it.
fn report<'a>(
    input: &Input,
    sources: &Sources,
    diagnostics: impl Iterator<Item = &'a Diagnostic>,
    json_stream: Stream,
) -> Outcome {
    let is_allowed = |it: &Diagnostic| it.level == Level::Warning && input.allow.iter().any(|code| code == it.code);
    let mut shown = Diagnostics::new();
    shown.extend(diagnostics.filter(|diagnostic| !is_allowed(diagnostic)).cloned());
    let text = match input.message_format {
        MessageFormat::Json => shown.iter().map(|diagnostic| diagnostic.to_json(sources) + "\n").collect(),
        MessageFormat::Human => {
            let colour = anstream::AutoStream::choice(&io::stderr()) != anstream::ColorChoice::Never;
            let only_denied = input.deny_warnings && !shown.is_empty() && !shown.has_errors();
            shown.render(sources, colour) + if only_denied { "failed because of --deny-warnings\n" } else { "" }
        }
    };
    if input.message_format == MessageFormat::Json && json_stream == Stream::Output {
        print(&text)?;
    } else {
        // There is nowhere to report that standard error has failed.
        let _ = anstream::stderr().write_all(text.as_bytes());
    }
    if shown.has_errors() || input.deny_warnings && !shown.is_empty() { Err(Failure::Diagnosed) } else { Ok(()) }
}

/// Writes to standard output. A reader that has seen enough, such as `head`, is no failure.
fn print(text: &str) -> Outcome {
    let mut output = io::stdout().lock();
    match output.write_all(text.as_bytes()).and_then(|()| output.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::Write("standard output".into(), error)),
        _ => Ok(()),
    }
}
