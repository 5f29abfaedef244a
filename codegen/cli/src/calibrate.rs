//! `vloop calibrate`

use crate::failure::{Failure, Result};
use crate::progress::Progress;
use crate::session::Machine;
use std::io::Write;

#[derive(clap::Args)]
#[group(skip)]
pub struct Arguments {
    /// Measure only the pipe classes, rules and mnemonics whose names contain this
    name: Option<String>,
    #[command(flatten)]
    machine: Machine,
}

pub fn calibrate(arguments: &Arguments) -> Result<()> {
    let (target, name) = (arguments.machine.target()?, arguments.name.as_deref().unwrap_or_default());
    target.check_host()?;
    let calibration = Progress::new().during("measuring", || adlc_codegen::calibrate::calibrate(&target, name))?;
    if calibration.classes.is_empty() {
        return Err(Failure::new(format!("no pipe class, rule or mnemonic of this CPU has `{name}` in its name")));
    }
    Ok(write!(anstream::stdout(), "{calibration}")?)
}
