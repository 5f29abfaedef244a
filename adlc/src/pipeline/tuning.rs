//! One tuning: its attributes, units and stages, and whether it describes every pipe class.

use adlc_runtime::UnitSet;
use rustc_hash::FxHashMap;

use super::class::{self, Parts};
use super::{Figures, Pipelines, Tuning, setting, unknown_clause};
use crate::diagnostic::Diagnostic;
use crate::resolve::{Reported, Resolved, Row, Scope};
use crate::source::Span;
use crate::syntax::ast::{Clause, Declaration, Name, Pipeline, Resource};

const ATTRIBUTES: &[&str] = &["issue_width", "queue_size", "wide_bits"];
/// HotSpot's settings for fetching and bundling, which this scheduler does not model.
const IGNORED: &[&str] = &[
    "branch_has_delay_slot",
    "bundle_unit_size",
    "fixed_size_instructions",
    "instruction_fetch_unit_size",
    "instruction_fetch_units",
    "instruction_unit_size",
    "max_bundles_per_cycle",
    "nops",
    "variable_size_instructions",
];
const FOLDED_LOADS: [&str; 2] = ["FoldedLoad", "FoldedVectorLoad"];

/// Where each class's figures were given, and what they are.
type Described = FxHashMap<usize, (Span, Figures)>;

pub(super) struct TuningBuilder<'a> {
    pub name: &'a str,
    scope: &'a Scope<'a>,
    span: Span,
    issue_width: u8,
    queue_size: Option<u16>,
    wide_bits: Option<u32>,
    unit_count: u32,
    parts: Parts<'a>,
    resource_order: Vec<&'a str>,
    classes: Described,
    wide_classes: Described,
    folded_loads: [Option<u16>; 2],
    /// Whether a class failed to get its figures, which is probably the one that seems to be missing.
    flawed: bool,
}

impl<'a> TuningBuilder<'a> {
    pub fn new(scope: &'a Scope<'a>, name: &'a str, block: &Pipeline) -> Self {
        Self {
            name,
            scope,
            span: block.name.as_ref().map_or(block.span, |name| name.span),
            issue_width: 1,
            queue_size: None,
            wide_bits: None,
            unit_count: 0,
            parts: Parts::default(),
            resource_order: Vec::new(),
            classes: Described::default(),
            wide_classes: Described::default(),
            folded_loads: [None; 2],
            flawed: scope.ast.damaged.iter().any(|damaged| damaged.text == name),
        }
    }

    pub fn add(&mut self, block: &'a Pipeline, all: &mut Pipelines) {
        block.attributes.iter().for_each(|clause| self.attribute(clause));
        block.resources.iter().for_each(|resource| self.resource(resource));
        for stage in &block.stages {
            let number = self.parts.stages.len() as u32;
            let &mut (first, _) = self.parts.stages.entry(&stage.text).or_insert((stage.span, number));
            if first != stage.span {
                self.scope.duplicate("stage", &stage.text, stage.span, first);
            }
        }
        for declaration in &block.classes {
            let rows = self.scope.rows_of(declaration);
            let described = rows.and_then(|rows| rows.iter().try_for_each(|row| self.describe(declaration, row, all)));
            self.flawed |= described.is_err();
        }
        for (name, class) in &block.defines {
            self.flawed |= self.define(name, class, all).is_err();
        }
    }

    fn attribute(&mut self, clause: &Clause) {
        let value = |greatest| setting(self.scope, clause, &Row::default(), 1..=greatest).unwrap_or(1);
        match clause.keyword.text.as_str() {
            "issue_width" | "max_instructions_per_bundle" => self.issue_width = value(u8::MAX.into()) as u8,
            "queue_size" => self.queue_size = Some(value(u16::MAX.into()) as u16),
            "wide_bits" => self.wide_bits = Some(value(1 << 16)),
            keyword if IGNORED.contains(&keyword) => {}
            _ => {
                unknown_clause(self.scope, &clause.keyword, "a pipeline", &[ATTRIBUTES, IGNORED]);
                self.wide_bits.get_or_insert(u32::MAX);
            }
        }
    }

    fn resource(&mut self, Resource { name, any_of }: &'a Resource) {
        if let Some(&(first, _)) = self.parts.resources.get(name.text.as_str()) {
            self.scope.duplicate("resource", &name.text, name.span, first);
            return;
        }
        let members =
            any_of.iter().filter_map(|member| self.parts.resource(self.scope, &member.text, member.span).ok());
        let mut units = members.fold(UnitSet::default(), UnitSet::union);
        if any_of.is_empty() {
            if self.unit_count < UnitSet::UNITS {
                units = UnitSet::of(&[self.unit_count]);
            } else if self.unit_count == UnitSet::UNITS {
                let message = format!("`{name}` is unit 33, but the scheduler's mask has 32 bits");
                let help = "leave out units that never limit a loop; a choice such as `ALU = ALU0 | ALU1` takes no bit";
                self.scope.report(Diagnostic::error("latency-overflow", name.span, message).help(help));
            }
            self.unit_count += 1;
        }
        self.parts.resources.insert(&name.text, (name.span, units));
        self.resource_order.push(&name.text);
    }

    fn describe(&mut self, declaration: &Declaration, row: &Row<'_>, all: &mut Pipelines) -> Resolved<()> {
        let (scope, span) = (self.scope, declaration.name.span);
        let figures = class::resolve(scope, declaration, row, &self.parts);
        let Some(targets) = declaration.attribute("wide") else {
            return self.record(&scope.name(&declaration.name, row)?, span, figures, all);
        };
        if self.wide_bits.is_none() {
            let message = format!("pipeline `{}` does not say what is wide", self.name);
            scope.report(
                Diagnostic::error("missing-clause", span, message).help("add `wide_bits = 512;` to its attributes"),
            );
            self.wide_bits = Some(u32::MAX);
        }
        for target in targets {
            let name = scope.word(target, row)?;
            let id = all.find(scope, &name, target.span)?;
            if let Some((first, _)) = self.wide_classes.insert(id.index(), (target.span, figures.clone())) {
                scope.duplicate("wide form of", &name, target.span, first);
            }
        }
        Ok(())
    }

    fn record(&mut self, name: &str, span: Span, figures: Figures, all: &mut Pipelines) -> Resolved<()> {
        let id = if self.scope.ast.pipe_classes.is_empty() && all.class(name).is_none() {
            all.declare(self.scope, name, span)?
        } else {
            all.find(self.scope, name, span)?.index()
        };
        match self.classes.insert(id, (span, figures)) {
            Some((first, _)) => Err(self.scope.duplicate("pipe class", name, span, first)),
            None => Ok(()),
        }
    }

    /// `name = class`: a role for a class, or a class with the figures of another.
    fn define(&mut self, name: &Name, class: &Name, all: &mut Pipelines) -> Resolved<()> {
        let id = all.find(self.scope, &class.text, class.span);
        if let Some(role) = FOLDED_LOADS.iter().position(|&role| role == name.text) {
            self.folded_loads[role] = Some(id?.0);
            return Ok(());
        }
        if name.text == "MachNop" {
            return id.map(drop);
        }
        let figures = id.and_then(|id| match self.classes.get(&id.index()) {
            Some((_, figures)) => Ok(figures.clone()),
            None if self.flawed => Err(Reported::earlier()),
            None => {
                let message = format!("pipeline `{}` has not described `{class}`", self.name);
                self.scope.error("pipeline-incomplete", class.span, message)
            }
        });
        self.record(&name.text, name.span, figures.clone().unwrap_or_default(), all).and(figures.map(drop))
    }

    pub fn finish(self, all: &Pipelines) -> Tuning {
        let (mut classes, mut wide_classes) = (Vec::<Figures>::new(), Vec::<Figures>::new());
        for (id, class) in all.classes.iter().enumerate() {
            let (own, wide) = match (self.classes.get(&id), class.like) {
                (Some((_, figures)), _) => (figures.clone(), figures.clone()),
                (None, Some(like)) => (classes[like].clone(), wide_classes[like].clone()),
                (None, None) => {
                    self.report_missing(&class.name, class.span);
                    Default::default()
                }
            };
            classes.push(own);
            wide_classes.push(self.wide_classes.get(&id).map_or(wide, |(_, figures)| figures.clone()));
        }
        if self.wide_classes.is_empty() {
            wide_classes.clear();
        }
        let resource = |&name: &&str| (name.to_owned(), self.parts.resources[name].1.iter().collect());
        Tuning {
            name: self.name.to_owned(),
            issue_width: self.issue_width,
            queue_size: self.queue_size,
            resources: self.resource_order.iter().map(resource).collect(),
            classes,
            wide_classes,
            wide_bits: self.wide_bits.unwrap_or(u32::MAX),
            folded_loads: self.folded_loads,
        }
    }

    fn report_missing(&self, class: &str, span: Span) {
        if !self.flawed && !self.scope.is_damaged(class) {
            let message = format!("pipeline `{}` gives no latency or units for pipe class `{class}`", self.name);
            self.scope.report(
                Diagnostic::error("pipeline-incomplete", span, message)
                    .label(self.span, "this pipeline")
                    .help("describe it in every pipeline, or declare it outside them with `like(other_class);`"),
            );
        }
    }
}
