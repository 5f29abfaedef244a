//! `vloop run`

mod data;
mod json;
mod report;
mod timing;

use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::session::{self, Session, full_name};
use adlc_codegen::{Compiler, Options};
use adlc_ir::{Function, InterpretError};
use adlc_java::Method;
use report::Report;
use serde_json::Value;
use std::io::Write;
use vloop::{Ending, Floats, Inputs, Native, Reference, Run};

#[derive(clap::Args)]
pub struct Arguments {
    /// Call one method with these arguments and print what it leaves: a JSON list, an object by name, or @FILE
    #[arg(long, value_name = "JSON")]
    args: Option<String>,
    /// The length of generated arrays
    #[arg(short = 'n', long, value_name = "N", default_value_t = 2000, conflicts_with = "args")]
    #[arg(value_parser = clap::value_parser!(u32).range(..=10_000_000))]
    length: u32,
    /// Take a method to be endless after this many operations in the interpreter
    #[arg(long, value_name = "N", default_value_t = 200_000_000)]
    max_steps: u64,
    /// Print one JSON document instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    input: session::Arguments,
}

struct Runner<'a> {
    arguments: &'a Arguments,
    session: &'a Session<'a>,
    compiler: Compiler,
    given: Option<Value>,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let session = Session::open(&arguments.input)?;
    session.target.check_host()?;
    let given = arguments.args.as_deref().map(json::read).transpose()?;
    let has_args = given.is_some();
    if has_args && session.methods()?.filter(|method| method.lower().is_ok()).nth(1).is_some() {
        return Err(Failure::new("--args is for one method: choose it with --method"));
    }
    let mut runner = Runner { arguments, session: &session, compiler: Compiler::new(session.target.clone()), given };
    let width = session.methods()?.map(|method| full_name(method).chars().count()).fold(6, usize::max).min(60);
    let (mut out, progress) = (anstream::stdout().lock(), Progress::new());
    let (mut documents, mut failure, mut heading) = (Vec::new(), None, Some(report::heading(width) + "\n"));
    let (total, mut done) = (session.methods()?.count(), 0);
    // The last failure is the command's own; earlier ones are told when the next comes.
    let mut fail = |next| _ = failure.replace(next).map(Failure::report);

    session.for_each(|method, function| {
        done += 1;
        let report = progress
            .during(format_args!("[{done}/{total}] {}", full_name(method)), || runner.try_method(method, &function));
        // One endless method does not keep the others from running.
        let Ok(report) = report.map_err(&mut fail) else { return Ok(()) };
        if arguments.json {
            documents.push(report.json(has_args));
        } else {
            let values = if has_args { report.values() } else { String::new() };
            write!(out, "{}{}\n{values}", heading.take().unwrap_or_default(), report.row(width))?;
        }
        runner.verdict(&report).unwrap_or_else(&mut fail);
        Ok(())
    })?;
    if arguments.json {
        writeln!(out, "{}", serde_json::json!({ "cpu": session.target.cpu().to_string(), "methods": documents }))?;
    }
    failure.map_or(Ok(()), Err)
}

/// Whether a second call, on what the first one left, soon returns and changes nothing.
fn is_fixed_point(function: &Function, inputs: &Inputs, first: &Run) -> bool {
    const STEPS: u64 = 1_000_000;
    let inputs = Inputs { buffers: first.buffers.clone(), arguments: inputs.arguments.clone() };
    let second = Reference::new(function).ok().and_then(|reference| reference.run(&inputs, STEPS).ok());
    second.is_some_and(|second| second.ending == first.ending && second.buffers == first.buffers)
}

impl Runner<'_> {
    fn try_method(&mut self, method: Method, function: &Function) -> Result<Report> {
        let (inputs, expected) = self.interpret(method, function)?;
        let options = &self.session.options;
        let scalar_options = Options { vectorize: false, trace: Vec::new(), ..options.clone() };
        let mut compile = |options| {
            Native::new(&mut self.compiler, method, options).map_err(|error| self.session.failed(method, error))
        };
        let (scalar, code) = (compile(&scalar_options)?, compile(options)?);
        session::print_traces(method, &code.compiled);

        let mut memory = timing::Memory::new(&inputs);
        let floats = if options.reassociate { Floats::Close } else { Floats::Exact };
        let [run, scalar_run] = [&code, &scalar].map(|code| code.run(&inputs, &mut memory.places()));
        let difference =
            [&run, &scalar_run].iter().find_map(|run| run.difference(&expected, &function.signature, &inputs, floats));
        let is_timed = difference.is_none() && matches!(run.ending, Ending::Returned(_));
        let is_repeatable = is_timed && is_fixed_point(function, &inputs, &expected);
        let times = is_timed
            .then(|| [&code, &scalar].map(|code| timing::nanoseconds(code, &inputs, &mut memory, is_repeatable)));
        let (signature, remarks) = (code.compiled.signature, code.compiled.remarks);
        Ok(Report {
            name: full_name(method),
            signature,
            remarks,
            compile_time: code.compile_time,
            times,
            run,
            difference,
        })
    }

    /// The user's arguments, or the first generated ones on which the method returns, with what the interpreter does.
    fn interpret(&self, method: Method, function: &Function) -> Result<(Inputs, Run)> {
        let (name, max_steps) = (full_name(method), self.arguments.max_steps);
        let reference = Reference::new(function).map_err(|error| self.session.failed(method, error))?;
        let given = self.given.as_ref().map(|given| json::inputs(given, &function.signature)).transpose();
        let given = given.map_err(|why| Failure::new(format!("--args does not suit {name}: {why}")))?;
        let styles = data::Style::ALL.into_iter().filter(|_| self.given.is_none());
        let generated = styles.map(|style| data::generate(&function.signature, self.arguments.length as usize, style));
        let mut faulty = None;
        for inputs in given.into_iter().chain(generated) {
            match reference.run(&inputs, max_steps) {
                Ok(run) if matches!(run.ending, Ending::Returned(_)) => return Ok((inputs, run)),
                Ok(run) => faulty = faulty.or(Some((inputs, run))),
                Err(InterpretError::StepLimit(_)) => {}
                Err(error) => return Err(self.session.failed(method, error)),
            }
        }
        let advice = "if its loops do end, raise --max-steps or give it less data";
        let endless = format!("{name} seems endless: it was still running after {max_steps} steps; {advice}");
        faulty.ok_or_else(|| self.session.source.error(method.pos(), endless))
    }

    /// A fault is a failure only on the user's own arguments.
    fn verdict(&self, report: &Report) -> Result<()> {
        match (&report.difference, report.run.ending) {
            (Some(difference), _) => Err(Failure::new(format!("{} was compiled wrongly: {difference}", report.name))),
            (_, Ending::OutOfBounds { pos, index }) if self.given.is_some() => {
                Err(self.session.source.error(pos, format!("index {index} is out of bounds")))
            }
            (_, Ending::DivideByZero { pos }) if self.given.is_some() => {
                Err(self.session.source.error(pos, "division by zero"))
            }
            _ => Ok(()),
        }
    }
}
