//! `vloop asm`

use crate::failure::Result;
use crate::session::{Arguments, Session, full_name};
use adlc_codegen::LoopEstimate;
use std::io::Write;

pub fn print(arguments: &Arguments) -> Result<()> {
    let (session, mut out) = (Session::open(arguments)?, anstream::stdout().lock());
    session.for_each_listed(|method, compiled| {
        let (place, bytes) = (format!("{}:{}", session.source.name, method.pos().line), compiled.code().len());
        let mut text = format!("; {} at {place}, {bytes} bytes for {}\n", full_name(method), session.target.cpu());
        for estimate in &compiled.loops {
            let (label, line, count) = (&estimate.label, estimate.pos.line, estimate.instructions);
            let LoopEstimate { cycles, bottleneck, expected_cycles, .. } = estimate;
            text +=
                &format!("; {label} (line {line}): {count} instructions, {cycles:.2} cycles, bound by {bottleneck}");
            text += &format!("; expect {expected_cycles:.1}\n");
        }
        text += &format!("{}:\n{}\n", compiled.name, compiled.listing.unwrap_or_default());
        Ok(out.write_all(text.as_bytes())?)
    })
}
