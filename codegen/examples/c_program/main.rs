//! Writes a kernel to an object file, links `program.c` with it, and runs that. It needs `cc`.
//!
//! ```text
//! cargo run -p adlc-codegen --example c_program
//! ```

use std::error::Error;
use std::fs;
use std::process::Command;

use adlc_codegen::typed::Definition;
use adlc_codegen::{Compiler, ObjectFile, Options, Target};

fn main() -> Result<(), Box<dyn Error>> {
    print!("{}", link_and_run()?);
    Ok(())
}

/// Returns what the C program prints.
pub fn link_and_run() -> Result<String, Box<dyn Error>> {
    let mix = Definition::<(&[i16], &[i16], &mut [i16]), i32>::new(
        "mix",
        ["left", "right", "out"],
        |k, (left, right, out)| {
            let mut clipped = k.var(0);
            k.for_range(0, out.len(), |i| {
                let sum = left.get(i).saturating_add(right.get(i));
                out.set(i, sum);
                k.when(sum.eq(i16::MAX) | sum.eq(i16::MIN), || clipped += 1);
            });
            clipped.get()
        },
    )?;
    let mut object = ObjectFile::new();
    object.add(&Compiler::new(Target::native()?).compile(mix.function().clone(), &Options::default())?)?;

    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join("mix.o"), object.finish()?)?;
    fs::write(folder.path().join("program.c"), include_str!("program.c"))?;
    output(Command::new("cc").args(["program.c", "mix.o", "-o", "program"]).current_dir(&folder))?;
    output(&mut Command::new(folder.path().join("program")))
}

fn output(command: &mut Command) -> Result<String, Box<dyn Error>> {
    let output = command.output().map_err(|error| format!("cannot run {command:?}: {error}"))?;
    if !output.status.success() {
        return Err(format!("{command:?} failed: {}", String::from_utf8_lossy(&output.stderr)).into());
    }
    Ok(String::from_utf8(output.stdout)?)
}
