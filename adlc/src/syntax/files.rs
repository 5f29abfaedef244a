//! Reads a description's files, several at a time where that pays.
//!
//! A file depends on those before it only through `#define`, which few use. So each is read as if none did, and read
//! again if one turns out to.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use super::Options;
use super::ast::Ast;
use super::file::{self, Parsed};
use super::preprocess::Defines;
use crate::diagnostic::Diagnostics;
use crate::source::Sources;

/// About 2 ms of work: less does not repay a thread.
const BYTES_PER_THREAD: usize = 64 << 10;
const MAX_THREADS: usize = 4;
/// A main thread's usual stack, so that any thread can read the same nesting.
const STACK_BYTES: usize = 8 << 20;

pub(super) fn parse(sources: &Sources, options: &Options, diagnostics: &mut Diagnostics) -> Ast {
    let initial: Defines = options.defines.iter().cloned().collect();
    let (mut ast, mut defines) = (Ast::default(), initial.clone());
    for ((id, source), guess) in sources.files().zip(read_ahead(sources, options, &initial)) {
        let parsed = match guess.into_inner() {
            Some(parsed) if defines == initial => parsed,
            _ => file::parse(id, source.text(), options.dialect, defines),
        };
        source.set_line_marks(parsed.line_marks);
        diagnostics.extend(parsed.diagnostics);
        append(&mut ast, parsed.ast);
        defines = parsed.defines;
    }
    ast
}

/// Each file, read with these defined names.
fn read_ahead(sources: &Sources, options: &Options, defines: &Defines) -> Vec<OnceLock<Parsed>> {
    let files = Vec::from_iter(sources.files());
    let results = Vec::from_iter(files.iter().map(|_| OnceLock::new()));
    let next = AtomicUsize::new(0);
    let work = || {
        let numbers = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        for ((id, source), result) in numbers.map_while(|number| files.get(number).zip(results.get(number))) {
            result.get_or_init(|| file::parse(*id, source.text(), options.dialect, defines.clone()));
        }
    };
    let bytes: usize = files.iter().map(|(_, source)| source.text().len()).sum();
    let cores = thread::available_parallelism().map_or(1, usize::from);
    thread::scope(|scope| {
        for _ in 1..(bytes / BYTES_PER_THREAD).min(files.len()).min(cores).min(MAX_THREADS) {
            // If no thread can be had, this one does all the work.
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        }
        work();
    });
    results
}

fn append(all: &mut Ast, more: Ast) {
    // Taking the whole tree apart makes it an error to forget a field.
    macro_rules! append {
        ($($field:ident)*) => {
            let Ast { $(mut $field,)* } = more;
            $(all.$field.append(&mut $field);)*
        };
    }
    append!(
        types operators tables int_defs reg_defs reg_classes alloc_classes operands opclasses variants instructs
        requires cpus pipelines pipe_classes enc_classes peepholes frames ins_attribs op_attribs sources damaged untaken
    );
}
