//! What the commands share: their options, the choice of methods, and compiling them.

use crate::failure::{Failure, Result, note};
use crate::source::Source;
use adlc_arch::{Cpu, Target};
use adlc_codegen::{Compiled, Compiler, Options, Phase};
use adlc_ir::Function;
use adlc_java::{Method, Program};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// The Java source
    #[arg(value_name = "FILE.java")]
    pub file: PathBuf,
    /// Take only this method, as `name` or `Class.name`; may be repeated
    #[arg(short, long, value_name = "NAME")]
    pub method: Vec<String>,
    #[command(flatten)]
    pub machine: Machine,
    /// Let float sums and products be reordered, which changes their rounding
    #[arg(long)]
    pub reassociate: bool,
    /// Leave every loop scalar
    #[arg(long)]
    no_vectorize: bool,
    /// Leave instructions in the order of selection
    #[arg(long)]
    no_schedule: bool,
    /// Unroll vector loops this many times, whatever the pipeline model advises
    #[arg(long, value_name = "TIMES", value_parser = clap::value_parser!(u32).range(1..=16))]
    unroll: Option<u32>,
    /// Describe these phases on standard error
    #[arg(long, value_name = "PHASES", value_delimiter = ',', value_parser = phase_parser())]
    trace: Vec<Phase>,
}

#[derive(clap::Args)]
pub struct Machine {
    /// The instructions that the code may use
    #[arg(long, value_name = "LEVEL", default_value = "native", value_parser = Cpu::NAMES)]
    cpu: String,
    /// The pipeline model to schedule for [default: the host's]
    #[arg(long, value_name = "MODEL")]
    tune: Option<String>,
}

fn phase_parser() -> impl TypedValueParser<Value = Phase> {
    let named = |name: String| Phase::ALL.into_iter().find(|phase| phase.name() == name).ok_or("unknown phase");
    PossibleValuesParser::new(Phase::ALL.map(Phase::name)).try_map(named)
}

impl Machine {
    pub fn target(&self) -> Result<Target> {
        let target = Target::new(self.cpu.parse()?);
        Ok(if let Some(name) = &self.tune { target.with_tuning(name)? } else { target.tuned_for_host() })
    }
}

/// One file, checked, and the choices for compiling it.
pub struct Session<'a> {
    arguments: &'a Arguments,
    pub source: Source,
    pub target: Target,
    pub options: Options,
    program: Program,
}

pub fn full_name(method: Method) -> String {
    format!("{}.{}", method.class(), method.name())
}

pub fn print_traces(method: Method, compiled: &Compiled) {
    for trace in &compiled.traces {
        note(format_args!("== {}: {} ==\n{}", full_name(method), trace.phase.name(), trace.text));
    }
}

fn is_named(method: Method, name: &str) -> bool {
    let qualifier = name.strip_suffix(method.name());
    qualifier
        .is_some_and(|qualifier| qualifier.is_empty() || qualifier.strip_suffix(['.', '_']) == Some(method.class()))
}

impl<'a> Session<'a> {
    pub fn open(arguments: &'a Arguments) -> Result<Self> {
        let (target, source) = (arguments.machine.target()?, Source::read(&arguments.file)?);
        let program = Program::parse(&source.text).map_err(|error| source.error(error.pos, error.message))?;
        let options = Options {
            vectorize: !arguments.no_vectorize,
            schedule: !arguments.no_schedule,
            unroll: arguments.unroll,
            reassociate: arguments.reassociate,
            trace: arguments.trace.clone(),
            ..Options::default()
        };
        Ok(Self { arguments, source, target, options, program })
    }

    /// The methods that the command line names, or all.
    pub fn methods(&self) -> Result<impl Iterator<Item = Method<'_>> + Clone> {
        let names = &self.arguments.method;
        if let Some(name) = names.iter().find(|name| !self.program.methods().any(|method| is_named(method, name))) {
            return Err(Failure::new(format!("{} has no method named `{name}`", self.source.name)));
        }
        Ok(self.program.methods().filter(|&method| names.is_empty() || names.iter().any(|name| is_named(method, name))))
    }

    /// Each chosen method of the subset with its function, as it is needed. It tells of the others on the way.
    pub fn functions(&self) -> Result<impl Iterator<Item = Result<(Method<'_>, Function)>>> {
        Ok(self.methods()?.filter_map(|method| match method.lower() {
            Ok(function) => Some(Ok((method, function))),
            Err(why) if self.names_methods() => {
                Some(Err(self.source.error(why.pos, format!("cannot compile {}: {}", full_name(method), why.message))))
            }
            Err(why) => {
                self.skip(method, why.pos, &why.message);
                None
            }
        }))
    }

    /// Hands each of [`Session::functions`] to `visit`.
    pub fn for_each(&self, mut visit: impl FnMut(Method, Function) -> Result<()>) -> Result<()> {
        let mut functions = self.functions()?.peekable();
        functions.peek().ok_or_else(|| self.nothing_to_compile())?;
        functions.try_for_each(|lowered| lowered.and_then(|(method, function)| visit(method, function)))
    }

    pub fn names_methods(&self) -> bool {
        !self.arguments.method.is_empty()
    }

    pub fn skip(&self, method: Method, pos: adlc_ir::Pos, reason: &str) {
        note(format_args!("{}:{pos}: skipped {}: {reason}", self.source.name, full_name(method)));
    }

    pub fn nothing_to_compile(&self) -> Failure {
        Failure::new(format!("nothing to compile: {} has no static method in the subset", self.source.name))
    }

    /// Compiles one method, and prints the traces that `options` asks for.
    pub fn compile(
        &self,
        compiler: &mut Compiler,
        method: Method,
        function: Function,
        options: &Options,
    ) -> Result<Compiled> {
        let compiled = compiler.compile(function, options).map_err(|error| self.failed(method, error))?;
        print_traces(method, &compiled);
        Ok(compiled)
    }

    pub fn failed(&self, method: Method, error: impl std::fmt::Display) -> Failure {
        self.source.error(method.pos(), format!("cannot compile {}: {error}", full_name(method)))
    }

    /// Compiles each chosen method with its listing and its loops' estimates.
    pub fn for_each_listed(&self, mut visit: impl FnMut(Method, Compiled) -> Result<()>) -> Result<()> {
        let (mut compiler, options) =
            (Compiler::new(self.target.clone()), Options { listing: true, ..self.options.clone() });
        self.for_each(|method, function| visit(method, self.compile(&mut compiler, method, function, &options)?))
    }
}
