//! `vloop explain`

use crate::failure::Result;
use crate::session::{Arguments, Session, full_name};
use crate::source::Source;
use adlc_codegen::LoopEstimate;
use adlc_codegen::loops::{Guards, Outcome, Remark, Vectorized};
use annotate_snippets::{Group, Level, Renderer};
use std::io::Write;

pub fn explain(arguments: &Arguments) -> Result<()> {
    let (session, mut out) = (Session::open(arguments)?, anstream::stdout().lock());
    session.for_each_listed(|method, mut compiled| {
        if compiled.remarks.is_empty() {
            return Ok(writeln!(out, "{} has no loop\n", full_name(method))?);
        }
        compiled.remarks.sort_by_key(|remark| remark.pos);
        for remark in &compiled.remarks {
            let report = describe(&session.source, &full_name(method), remark, compiled.main_loop(remark.pos));
            writeln!(out, "{}\n", Renderer::styled().render(&[report]))?;
        }
        Ok(())
    })
}

fn describe<'s>(source: &'s Source, method: &str, remark: &Remark, estimate: Option<&LoopEstimate>) -> Group<'s> {
    let (mut labels, mut facts) = (vec![(remark.pos, String::new())], Vec::new());
    let mut iterations = None;
    let (level, title) = match &remark.outcome {
        Outcome::Vectorized(shape) => {
            iterations = Some(shape.lanes * shape.unroll);
            facts.push(("shape", shape_text(shape)));
            facts.extend((!shape.features.is_empty()).then(|| ("uses", shape.features.join(", "))));
            (Level::NOTE.with_name("vectorised"), format!("{method}, {} lanes in {} bits", shape.lanes, shape.bits))
        }
        Outcome::InsideVectorized => {
            (Level::NOTE.with_name("vectorised"), format!("{method}, as part of the loop around it"))
        }
        Outcome::Scalar(obstacle) => {
            if obstacle.pos == remark.pos || obstacle.pos.line == 0 {
                labels.clear();
            }
            labels.push((if labels.is_empty() { remark.pos } else { obstacle.pos }, obstacle.reason.to_string()));
            facts.extend(obstacle.reason.advice().map(|advice| ("help", advice.into())));
            (Level::WARNING.with_name("not vectorised"), method.into())
        }
    };
    facts.extend(guards_text(remark.guards).map(|text| ("guards", text)));
    facts.extend(estimate.map(|LoopEstimate { expected_cycles: cycles, bottleneck, .. }| {
        let time = iterations.map(|count| format!("; about {cycles:.1} cycles for {}", counted(count, "iteration")));
        ("bottleneck", format!("{bottleneck}{}", time.unwrap_or_default()))
    }));
    let facts = facts.into_iter().map(|(name, text)| Level::NOTE.with_name(name).message(text));
    level.primary_title(title).element(source.snippet(&labels)).elements(facts)
}

fn shape_text(shape: &Vectorized) -> String {
    let start = if shape.aligns { ", aligned start" } else { "" };
    format!("{} an iteration{start}, {} tail", counted(shape.unroll, "vector step"), shape.tail)
}

fn guards_text(Guards { ranges, overlaps }: Guards) -> Option<String> {
    let tests = [(ranges, "range test"), (overlaps, "overlap test")].into_iter().filter(|(count, _)| *count > 0);
    let tests: Vec<String> = tests.map(|(count, name)| counted(count, name)).collect();
    (!tests.is_empty()).then(|| format!("{} on entry; if one fails, a checked scalar loop runs", tests.join(" and ")))
}

fn counted(count: u32, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
