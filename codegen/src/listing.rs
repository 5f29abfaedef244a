//! Assembly annotated with where each instruction came from.

use std::fmt;

use adlc_ir::Pos;

/// A function's instructions in address order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// The labels and instructions.
    pub lines: Vec<Line>,
}

/// One line of a [`Listing`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Line {
    /// A branch target.
    Label {
        /// The name that branches use.
        name: String,
        /// What starts here, such as `loop` or `cold`, or nothing.
        note: &'static str,
    },
    /// A machine instruction.
    Instruction {
        /// Its distance from the function's entry.
        offset: u32,
        /// Its Intel syntax.
        text: String,
        /// The source that it computes, unless it is glue such as a move.
        pos: Option<Pos>,
        /// The name of the `.ad` rule that chose it.
        rule: String,
    },
}

impl fmt::Display for Listing {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for line in &self.lines {
            match line {
                Line::Label { name, note: "" } => writeln!(out, "{name}:")?,
                Line::Label { name, note } => writeln!(out, "{:60}; {note}", format!("{name}:"))?,
                Line::Instruction { text, pos, rule, .. } => {
                    let line = pos.map_or_default(|pos| format!("line {}", pos.line));
                    writeln!(out, "    {text:55} ; {line:9} {rule}")?;
                }
            }
        }
        Ok(())
    }
}
