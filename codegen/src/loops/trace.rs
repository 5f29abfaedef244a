//! The text of the `loops` and `dependences` traces.

use std::fmt::Write;

use adlc_ir::{FaultKind, Function, Value};

use super::body::Action;
use super::carried::{Class, Origin};
use super::memory::Stream;
use super::plan::Plan;
use super::remark::Remark;
use crate::{Options, Phase};

pub fn describe(f: &Function, plan: &Plan, options: &Options, remark: &mut Remark) {
    if options.traces(Phase::Loops) {
        remark.structure = structure(f, plan);
    }
    if options.traces(Phase::Dependences) {
        remark.dependences = dependences(f, plan);
    }
}

fn name(f: &Function, array: Value) -> &str {
    f.array_name(array).unwrap_or("an array")
}

fn structure(f: &Function, plan: &Plan) -> String {
    let mut out = String::new();
    for carried in &plan.carried {
        let class = carried.feature().unwrap_or("induction");
        let held = if matches!(carried.origin, Origin::Variable) { "value" } else { "element" };
        let _ = writeln!(out, "{}: carried {held}, {}: {class}", f.pos(carried.next), f.ty(carried.current));
    }
    for (at, step) in plan.body.staying() {
        let fate = if plan.hoisted[at] { "hoisted" } else { "tested as the loop runs" };
        let _ = match &step.action {
            Action::Check { fault, .. } => match fault.kind {
                FaultKind::OutOfBounds { array, .. } => {
                    writeln!(out, "{}: range check of {}: {fate}", fault.pos, name(f, array))
                }
                FaultKind::DivideByZero => writeln!(out, "{}: check for a zero divisor: {fate}", fault.pos),
            },
            Action::Exit(_) if plan.hoisted[at] => writeln!(out, "{}: exit: counted on entry", f.pos(step.when)),
            Action::Exit(_) => writeln!(out, "{}: exit: {fate}", f.pos(step.when)),
            Action::Load(load) if plan.hoisted[at] => {
                writeln!(out, "{}: load from {}: hoisted", load.pos, name(f, load.array))
            }
            _ => Ok(()),
        };
    }
    out
}

fn dependences(f: &Function, plan: &Plan) -> String {
    let mut out = String::new();
    let streams = &plan.memory.streams;
    let title = |stream: &Stream| format!("{} at {}", name(f, stream.array), stream.pos);
    for (at, stream) in streams.iter().enumerate() {
        let stride = stream.stride.map_or("an invariant".to_owned(), |stride| stride.to_string());
        let loads: Vec<i64> = stream.loads.iter().map(|load| load.offset).collect();
        let stores: Vec<i64> = stream.stores.iter().map(|store| store.offset).collect();
        let _ =
            writeln!(out, "{}: moves by {stride}, loads offsets {loads:?}, stores offsets {stores:?}", title(stream));
        let shares = |other: &&Stream| other.alias_class == stream.alias_class && other.stores.len() + stores.len() > 0;
        for other in streams[..at].iter().filter(shares) {
            let _ = writeln!(out, "  may overlap {}: guarded on entry", title(other));
        }
    }
    for indexed in &plan.memory.indexed {
        let kind = match (indexed.is_store, indexed.counter) {
            (_, Some(_)) => "packed store",
            (true, _) => "indexed store",
            _ => "indexed load",
        };
        let _ = writeln!(out, "{} at {}: {kind}", name(f, indexed.access.array), indexed.access.pos);
    }
    for carried in &plan.carried {
        if let Origin::Stream { distance, .. } = carried.origin {
            let limit =
                if matches!(carried.class, Class::Delayed { cyclic: true }) { ", which limits the lanes" } else { "" };
            let pos = f.pos(carried.current);
            let _ = writeln!(out, "{pos}: reads what was stored {distance} iterations before, from a register{limit}");
        }
    }
    if let Some((distance, pos)) = plan.memory.shortest_distance {
        let _ = writeln!(
            out,
            "{pos}: reads what was stored {distance} iterations before, from memory, which limits the lanes"
        );
    }
    out
}
