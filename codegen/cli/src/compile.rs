//! `vloop compile`

use crate::failure::{Failure, Result};
use crate::header::Header;
use crate::output;
use crate::session::{self, Session, full_name, print_traces};
use adlc_codegen::{Compiler, ObjectFile};
use adlc_ir::Function;
use adlc_java::Method;
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Arguments {
    /// The object file to write [default: FILE.o, in this folder]
    #[arg(short, long, value_name = "FILE.o")]
    output: Option<PathBuf>,
    /// Also write the functions' declarations, for C and C++
    #[arg(long, value_name = "FILE.h")]
    header: Option<PathBuf>,
    #[command(flatten)]
    input: session::Arguments,
}

pub fn compile(arguments: &Arguments) -> Result<()> {
    let source_path = &arguments.input.file;
    let default_path = || Path::new(source_path.file_name().unwrap_or_default()).with_extension("o");
    let object_path = arguments.output.clone().unwrap_or_else(default_path);
    refuse_same_files([Some(source_path), Some(&object_path), arguments.header.as_ref()].into_iter().flatten())?;

    let session = Session::open(&arguments.input)?;
    let mut compiler = Compiler::new(session.target.clone());
    let (mut object, mut header) = (ObjectFile::new(), arguments.header.as_ref().map(|_| Header::default()));
    let (mut owners, pending, mut refusal) = (HashMap::new(), RefCell::new(VecDeque::new()), None);
    let mut admit = |(method, function): (_, Function)| {
        if Method::is_overloaded_helper(method) && !session.names_methods() {
            session.skip(method, method.pos(), "an overloaded helper is inlined, but gets no symbol of its own");
            return Ok(None);
        }
        if let Some(first) = owners.insert(function.name.clone(), method.pos()) {
            let labels = [(method.pos(), "rename this one".into()), (first, "or this one".into())];
            let message = format!("two methods would share the symbol `{}`", function.name);
            return Err(session.source.labelled_error(&labels, message));
        }
        if let Some(header) = &mut header {
            header.declare(&full_name(method), &function);
        }
        pending.borrow_mut().push_back(method);
        Ok(Some(function))
    };
    let admitted = session.functions()?.map(|lowered| lowered.and_then(&mut admit));
    let functions = admitted.map_while(|function| function.map_err(|failure| refusal = Some(failure)).ok()).flatten();
    for compiled in compiler.compile_all(functions, &session.options) {
        let method = pending.borrow_mut().pop_front().expect("each function is of a method");
        let compiled = compiled.map_err(|error| session.failed(method, error))?;
        print_traces(method, &compiled);
        object.add(&compiled)?;
    }
    refusal.map_or(Ok(()), Err)?;
    if owners.is_empty() {
        return Err(session.nothing_to_compile());
    }

    let (object, header) = (object.finish()?, header.map(|header| header.finish(session.target.cpu())));
    let mut files = vec![(object_path.as_path(), object.as_slice())];
    files.extend(arguments.header.as_deref().zip(header.as_ref().map(String::as_bytes)));
    output::write_all(&files)
}

fn refuse_same_files<'a>(paths: impl Iterator<Item = &'a PathBuf>) -> Result<()> {
    let mut seen = Vec::new();
    for path in paths.filter(|path| path.is_file() || !path.exists()) {
        let resolved = output::resolved(path);
        if seen.contains(&resolved) {
            let path = path.display();
            return Err(Failure::new(format!(
                "{path} is named twice: the source, the object and the header must differ"
            )));
        }
        seen.push(resolved);
    }
    Ok(())
}
