//! The command line.

use std::path::PathBuf;

use adlc::diagnostic::{CODES, closest};
use clap::{ArgMatches, Args, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};

const EXIT_STATUS: &str = "Exit status: 0 on success, 1 if the description or the tree has errors, \
                           2 if the command line is wrong or a file cannot be read or written.";

/// Checks architecture description files, and compiles them into matcher and scheduler tables.
#[derive(Parser)]
#[command(name = "adlc", version, after_help = EXIT_STATUS)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report the mistakes in a description
    Check {
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        hotspot: HotSpot,
    },
    /// Write a description's tables as Rust
    Generate {
        #[command(flatten)]
        input: Input,
        /// Write to this file instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Show what each family became, and why a form was dropped
    Expand {
        #[command(flatten)]
        input: Input,
        /// Show only the rules with this name
        #[arg(long, value_name = "NAME")]
        rule: Option<String>,
    },
    /// Print a description's model
    Dump {
        /// Print JSON, which is the only format
        #[arg(long)]
        json: bool,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        hotspot: HotSpot,
    },
    /// Show which rule wins a tree, what its rivals cost, and why the others do not match
    Explain {
        /// The tree, written as in a `match` clause. A PATH that starts with `(` is also taken as the tree
        #[arg(long)]
        tree: Option<String>,
        /// A `cpu` of the description, such as x86-64-v3
        #[arg(long, value_name = "LEVEL", conflicts_with = "hotspot")]
        cpu: Option<String>,
        #[command(flatten)]
        input: Input,
        #[command(flatten)]
        hotspot: HotSpot,
    },
}

#[derive(Args)]
pub struct Input {
    /// Files, and folders to search for .ad files. Together they are one description
    #[arg(required = true, value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// What checks the instructions in `ins_encode`
    #[arg(long, value_enum, default_value_t)]
    pub backend: BackendName,
    /// How to print errors and warnings
    #[arg(long, value_enum, default_value_t, value_name = "FORMAT")]
    pub message_format: MessageFormat,
    /// Fail on warnings too
    #[arg(long)]
    pub deny_warnings: bool,
    /// Leave out the warnings with this code
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = known_code)]
    pub allow: Vec<String>,
}

#[derive(Args)]
#[group(id = "hotspot options")]
#[command(next_help_heading = "HotSpot's files")]
pub struct HotSpot {
    /// Read the files of one of HotSpot's ports, in order
    #[arg(long, conflicts_with = "backend")]
    pub hotspot: bool,
    /// Define a name for #ifdef; its value is 1 unless given
    #[arg(short = 'D', value_name = "NAME[=VALUE]", requires = "hotspot")]
    define: Vec<String>,
    /// Take back an earlier -D
    #[arg(short = 'U', value_name = "NAME", requires = "hotspot")]
    undefine: Vec<String>,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub enum BackendName {
    /// x86-64, through iced-x86
    #[cfg(feature = "x86")]
    #[default]
    X86,
    /// Any target: mnemonics are kept as data
    #[cfg_attr(not(feature = "x86"), default)]
    Generic,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
pub enum MessageFormat {
    /// With the source line, on standard error
    #[default]
    Human,
    /// One object a line
    Json,
}

/// The names that `-D` and `-U` leave defined, with their values.
pub type Defines = Vec<(String, String)>;

/// Reads the command line, or exits with help or a usage error.
pub fn parse() -> (Command, Defines) {
    let matches = CommandLine::command().get_matches();
    let CommandLine { command } = CommandLine::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let defines = match (&command, matches.subcommand()) {
        (Command::Generate { .. } | Command::Expand { .. }, _) | (_, None) => Vec::new(),
        (_, Some((_, matches))) => defines(matches),
    };
    (command, defines)
}

fn known_code(written: &str) -> Result<String, String> {
    if written.is_empty() || CODES.split(' ').any(|code| code == written) {
        return Ok(written.into());
    }
    Err(match closest(written, CODES.split(' ')) {
        Some(code) => format!("no diagnostic has this code; did you mean `{code}`?"),
        None => "no diagnostic has this code; a warning shows its own in brackets, as in `warning[unused]`".into(),
    })
}

fn defines(matches: &ArgMatches) -> Defines {
    let in_order = |id| {
        let values = matches.get_many::<String>(id).into_iter().flatten();
        matches.indices_of(id).into_iter().flatten().zip(values)
    };
    let still_defined = |(position, definition): (usize, &String)| {
        let (name, value) = definition.split_once('=').unwrap_or((definition, "1"));
        let is_taken_back = in_order("undefine").any(|(later, other)| later > position && other == name);
        (!is_taken_back).then(|| (name.to_owned(), value.to_owned()))
    };
    in_order("define").filter_map(still_defined).collect()
}
