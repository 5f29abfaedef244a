//! What was measured, beside what the model says.

use std::fmt;

/// A number of cycles.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure {
    /// On this host.
    pub measured: f32,
    /// In the tuning.
    pub model: f32,
}

/// One instruction.
#[derive(Clone, Debug, PartialEq)]
pub struct Measurement {
    /// Its mnemonic; for a sequence, all of them.
    pub mnemonic: String,
    /// The rule that was run.
    pub rule: &'static str,
    /// That rule's file.
    pub file: &'static str,
    /// That rule's line.
    pub line: u32,
    /// The cycles from an input to the result, if the one can feed the other.
    pub latency: Option<Figure>,
    /// The cycles between independent copies, if there can be such.
    pub throughput: Option<Figure>,
}

/// One pipe class, at narrow or at wide operands.
#[derive(Clone, Debug, PartialEq)]
pub struct ClassReport {
    /// Its name.
    pub name: &'static str,
    /// Whether these are the instructions that the tuning counts as wide.
    pub wide: bool,
    /// Its instructions. A class of branches has none that can be measured.
    pub instructions: Vec<Measurement>,
}

/// Every pipe class. It displays as a table, then the instructions that do not fit their class.
#[derive(Clone, Debug, PartialEq)]
pub struct Calibration {
    /// The tuning that the host was compared with.
    pub tuning: &'static str,
    /// The classes, in the order of declaration.
    pub classes: Vec<ClassReport>,
}

/// A latency disagrees if, to the nearest cycle, it is more than one from the model's.
fn latency_disagrees(figure: Option<Figure>) -> bool {
    figure.is_some_and(|Figure { measured, model }| (measured.round() - model).abs() > 1.0)
}

/// A throughput disagrees if it is off by more than half.
fn throughput_disagrees(figure: Option<Figure>) -> bool {
    figure.is_some_and(|Figure { measured, model }| measured.max(model) > 1.5 * measured.min(model))
}

impl Measurement {
    /// Whether its latency is more than a cycle from the model's, or its throughput off by more than half.
    pub fn disagrees(&self) -> bool {
        latency_disagrees(self.latency) || throughput_disagrees(self.throughput)
    }

    /// The clauses of a pipe class with the measured figures.
    fn advice(&self) -> String {
        let latency =
            self.latency.map(|figure| format!("fixed_latency({});", figure.measured.round().clamp(0.0, 31.0)));
        let units = self.throughput.map(|figure| match figure.measured {
            ..0.75 => format!("any of {} units", figure.measured.max(0.1).recip().round()),
            cycles => format!("one unit : EX({})", cycles.round().min(32.0)),
        });
        latency.into_iter().chain(units).collect::<Vec<_>>().join(" ")
    }
}

impl ClassReport {
    /// The median of its instructions' latencies.
    pub fn latency(&self) -> Option<Figure> {
        self.median(|instruction| instruction.latency)
    }

    /// The median of its instructions' throughputs.
    pub fn throughput(&self) -> Option<Figure> {
        self.median(|instruction| instruction.throughput)
    }

    /// Whether its latency is more than a cycle from the model's, or its throughput off by more than half.
    pub fn disagrees(&self) -> bool {
        latency_disagrees(self.latency()) || throughput_disagrees(self.throughput())
    }

    fn median(&self, figure: impl Fn(&Measurement) -> Option<Figure>) -> Option<Figure> {
        let mut figures: Vec<Figure> = self.instructions.iter().filter_map(figure).collect();
        figures.sort_by(|a, b| a.measured.total_cmp(&b.measured));
        figures.get(figures.len().saturating_sub(1) / 2).copied()
    }

    fn label(&self) -> String {
        format!("{}{}", self.name, if self.wide { ", wide" } else { "" })
    }
}

/// The four columns of figures.
fn columns(latency: Option<Figure>, throughput: Option<Figure>) -> String {
    let pair = |figure: Option<Figure>, digits: usize, disagrees: bool| match figure {
        Some(Figure { measured, model }) => {
            format!("{measured:8.digits$} {model:6.digits$} {}", if disagrees { '!' } else { ' ' })
        }
        None => format!("{:>8} {:>6}  ", "-", "-"),
    };
    pair(latency, 1, latency_disagrees(latency)) + &pair(throughput, 2, throughput_disagrees(throughput))
}

impl fmt::Display for Calibration {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "Cycles on this host and in the tuning `{}`; `!` marks a disagreement.\n", self.tuning)?;
        writeln!(out, "{:20}{:>15}  {:>15}", "", "latency", "throughput")?;
        writeln!(out, "{:20}{:>8} {:>6}  {:>8} {:>6}  instructions", "pipe class", "host", "model", "host", "model")?;
        for class in &self.classes {
            writeln!(
                out,
                "{:20}{}{:12}",
                class.label(),
                columns(class.latency(), class.throughput()),
                class.instructions.len()
            )?;
        }
        let all = self.classes.iter().flat_map(|class| class.instructions.iter().map(move |one| (class, one)));
        let misfits: Vec<_> = all.clone().filter(|(_, one)| one.disagrees()).collect();
        if !misfits.is_empty() {
            writeln!(out, "\nInstructions that do not fit their class, and what a class of their own would say:")?;
        }
        for (class, one) in &misfits {
            let (figures, advice) = (columns(one.latency, one.throughput), one.advice());
            writeln!(
                out,
                "{:20}{figures} {} ({}, {}:{}): {advice}",
                class.label(),
                one.mnemonic,
                one.rule,
                one.file,
                one.line
            )?;
        }
        let measured = self.classes.iter().filter(|class| !class.instructions.is_empty());
        let (classes, agreeing) = (measured.clone().count(), measured.filter(|class| !class.disagrees()).count());
        let instructions = all.count();
        write!(
            out,
            "\n{agreeing} of {classes} classes and {} of {instructions} instructions agree.",
            instructions - misfits.len()
        )
    }
}
