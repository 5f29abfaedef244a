//! What `vloop run` found about a method, as a row of a table or as JSON.

use super::json;
use adlc_codegen::loops::{Outcome, Remark};
use adlc_ir::Signature;
use serde_json::{Map, Value, json};
use std::time::Duration;
use vloop::{Ending, Run};

pub struct Report {
    pub name: String,
    pub signature: Signature,
    pub remarks: Vec<Remark>,
    pub compile_time: Duration,
    /// Nanoseconds a call, of the code and of its scalar version. A call that faults is not timed.
    pub times: Option<[f64; 2]>,
    pub run: Run,
    /// How the machine code departs from the interpreter.
    pub difference: Option<String>,
}

pub fn heading(width: usize) -> String {
    format!(
        "{:width$}  {:>14} {:>10} {:>11} {:>11} {:>8}  check",
        "method", "vectors", "compile", "call", "scalar", "speed-up"
    )
}

fn duration(nanoseconds: f64) -> String {
    match nanoseconds {
        ..1e4 => format!("{nanoseconds:.0} ns"),
        ..1e7 => format!("{:.0} us", nanoseconds / 1e3),
        _ => format!("{:.0} ms", nanoseconds / 1e6),
    }
}

impl Report {
    /// The bits and the lanes of the widest loop.
    fn vectors(&self) -> Option<(u32, u32)> {
        let shapes = self.remarks.iter().filter_map(|remark| match &remark.outcome {
            Outcome::Vectorized(shape) => Some((shape.bits, shape.lanes)),
            _ => None,
        });
        shapes.max()
    }

    pub fn row(&self, width: usize) -> String {
        let unvectorised = if self.remarks.is_empty() { "no loop" } else { "scalar" };
        let vectors = self.vectors().map_or(unvectorised.into(), |(bits, lanes)| format!("{bits} bits, x{lanes}"));
        let compile = duration(self.compile_time.as_secs_f64() * 1e9);
        let [call, scalar, ratio] = self.times.map_or(["-"; 3].map(String::from), |[call, scalar]| {
            [duration(call), duration(scalar), format!("{:.1}x", scalar / call)]
        });
        let check = match (&self.difference, self.run.ending) {
            (Some(difference), _) => format!("WRONG: {difference}"),
            (None, Ending::Returned(_)) => "ok".into(),
            (None, fault) => format!("ok: {}", fault.describe(None)),
        };
        format!("{:width$}  {vectors:>14} {compile:>10} {call:>11} {scalar:>11} {ratio:>8}  {check}", self.name)
    }

    fn result(&self) -> Option<Value> {
        let Ending::Returned(value) = self.run.ending else { return None };
        Some(json::of_value(self.signature.result?, value?))
    }

    fn arrays(&self) -> impl Iterator<Item = (String, Value)> {
        let names = self.signature.params.iter().filter(|param| param.is_array).map(|param| param.name.clone());
        names.zip(self.run.buffers.iter().map(json::of_buffer))
    }

    /// The result and every array after the call, one a line.
    pub fn values(&self) -> String {
        let result = self.result().map(|value| format!("returns {value}\n"));
        result.into_iter().chain(self.arrays().map(|(name, value)| format!("{name} = {value}\n"))).collect()
    }

    pub fn json(&self, with_arrays: bool) -> Value {
        let fault = match self.run.ending {
            Ending::Returned(_) => Value::Null,
            Ending::OutOfBounds { pos, index } => {
                json!({ "kind": "out_of_bounds", "index": index, "line": pos.line, "column": pos.column })
            }
            Ending::DivideByZero { pos } => {
                json!({ "kind": "division_by_zero", "line": pos.line, "column": pos.column })
            }
        };
        json!({
            "method": self.name,
            "vector_bits": self.vectors().map(|(bits, _)| bits),
            "lanes": self.vectors().map(|(_, lanes)| lanes),
            "compile_ns": self.compile_time.as_nanos() as u64,
            "call_ns": self.times.map(|[call, _]| call.round()),
            "scalar_call_ns": self.times.map(|[_, scalar]| scalar.round()),
            "matches_interpreter": self.difference.is_none(),
            "difference": self.difference,
            "result": self.result(),
            "fault": fault,
            "arrays": with_arrays.then(|| self.arrays().collect::<Map<_, _>>()),
        })
    }
}
