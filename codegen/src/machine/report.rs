//! What the back end tells people: the listing and the traces.

use std::collections::BTreeMap;
use std::fmt::Write;

use adlc_arch::{Assembler, disassemble};

use super::allocate::Allocated;
use super::code::{Code, Instruction, Kind};
use super::emit::label_of;
use super::flow::{BlockId, NONE};
use super::layout::Layout;
use super::schedule::timing;
use super::select::{Item, Selected, Subject};
use crate::{Line, Listing, LoopEstimate};

#[derive(Clone, Copy)]
pub struct Reporter<'a> {
    pub subject: Subject<'a>,
    pub selected: &'a Selected,
    pub code: &'a Code,
}

impl Reporter<'_> {
    /// The listing of `machine_code`, and the estimate of each hot innermost loop in it.
    pub fn listing(
        &self,
        machine_code: &[u8],
        assembler: &Assembler,
        layout: &Layout,
        allocated: &Allocated,
    ) -> (Listing, Vec<LoopEstimate>) {
        let Subject { target, function, flow, shape, nodes, .. } = self.subject;
        let decoded: Vec<_> = disassemble(machine_code).collect();
        let mut notes: BTreeMap<u32, &str> =
            decoded.iter().filter_map(|instruction| Some((instruction.branch_target()?, ""))).collect();
        let offsets = layout.order.iter().filter_map(|&block| Some((block, assembler.label_offset(label_of(block))?)));
        let mut loops = Vec::new();
        for (block, offset) in offsets {
            if layout.spot(block).starts_loop {
                notes.insert(offset, "loop");
                loops.push((shape.header(block), offset));
            } else if flow.block(block).cold {
                notes.entry(offset).and_modify(|note| *note = "cold");
            }
        }
        let names: BTreeMap<u32, String> = (1..).zip(notes.keys()).map(|(n, &at)| (at, format!("L{n}"))).collect();

        let mut lines = Vec::new();
        let (mut origins, mut origin) = (assembler.origins().peekable(), None);
        for instruction in decoded {
            let offset = instruction.offset;
            while let Some(next) = origins.next_if(|next| next.0 <= offset) {
                origin = Some(next);
            }
            if let Some(name) = names.get(&offset) {
                lines.push(Line::Label { name: name.clone(), note: notes[&offset] });
            }
            let origin = origin.filter(|_| instruction.mnemonic() != "nop" && instruction.text != "xchg ax, ax");
            let node = origin.filter(|origin| origin.2 != NONE).and_then(|it| self.selected.node_of(it.2, nodes));
            lines.push(Line::Instruction {
                offset,
                pos: node.map(|node| function.pos(node.value)).filter(|pos| pos.line > 0),
                rule: origin.map_or("alignment", |origin| target.tables().rule_name(origin.1)).to_owned(),
                text: match instruction.branch_target() {
                    Some(to) => format!("{} {}", instruction.mnemonic(), names[&to]),
                    None => instruction.text,
                },
            });
        }
        let estimate = |(header, offset)| self.estimate(header, names[&offset].clone(), allocated);
        (Listing { lines }, loops.into_iter().map(estimate).collect())
    }

    pub fn items(&self, block: BlockId) -> impl Iterator<Item = (&Instruction, Item)> {
        self.code.block(block).instructions.of(&self.code.instructions).iter().filter_map(|instruction| {
            let Kind::Selected(item) = instruction.kind else { return None };
            Some((instruction, item))
        })
    }

    /// Each block's rules, with the operators that they cover and where the description has them.
    pub fn selection_trace(&self) -> String {
        let tables = self.subject.target.tables();
        let mut text = String::new();
        for block in 0..self.code.blocks.len() as BlockId {
            let heading = format!("block {block}{}", if self.code.block(block).cold { " (cold)" } else { "" });
            self.trace_block(&mut text, block, &heading, |item| {
                let rule = self.selected.selection.instructions[item.instruction as usize].rule;
                let (file, line) = tables.rule_position(rule);
                format!("cost {:<4} {file}:{line}", tables.rule(rule).cost)
            });
        }
        text
    }

    /// The order of each scheduled block, with its rules' latencies.
    pub fn schedule_trace(&self, scheduled: &[(BlockId, u32)]) -> String {
        let Subject { target, .. } = self.subject;
        let mut text = String::new();
        for &(block, cycles) in scheduled {
            let heading = format!("block {block}: starts in {cycles} cycles on {}", target.pipeline().name);
            self.trace_block(&mut text, block, &heading, |item| {
                let timing = timing(target, &self.selected.selection, item);
                format!("latency {}", timing.latency + timing.load_latency)
            });
        }
        if text.is_empty() { "no block was scheduled\n".into() } else { text }
    }

    fn trace_block(&self, text: &mut String, block: BlockId, heading: &str, detail: impl Fn(Item) -> String) {
        let Subject { target, nodes, .. } = self.subject;
        for (at, (_, item)) in self.items(block).enumerate() {
            if at == 0 {
                _ = writeln!(text, "{heading}");
            }
            let node = self.selected.node_of(item.instruction, nodes);
            let node = node.map_or_default(|node| format!("{} = {} {}", node.value, node.op, node.ty));
            let rule = target.tables().rule_name(self.selected.selection.instructions[item.instruction as usize].rule);
            _ = writeln!(text, "  {node:32} {rule:40} {}", detail(item));
        }
    }
}
