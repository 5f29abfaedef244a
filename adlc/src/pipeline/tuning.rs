//! One tuning: its attributes, units and stages, and whether it describes every pipe class.

use adlc_runtime::UnitSet;
use rustc_hash::FxHashMap;

use super::class::{self, Parts};
use super::{Figures, Pipelines, Scope, Tuning, bounded, class_name, duplicate, unknown, unknown_clause};
use crate::diagnostic::{Diagnostic, Diagnostics};
use crate::source::Span;
use crate::syntax::ast::{Ast, Clause, ClauseKind, Declaration, Name, Pipeline, Resource};

const ATTRIBUTES: &[&str] = &["issue_width", "wide_bits"];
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

/// Where a class's figures were given, and what they are.
type Described = FxHashMap<usize, (Span, Figures)>;

pub(super) struct TuningBuilder<'a> {
    pub name: &'a str,
    ast: &'a Ast,
    span: Span,
    issue_width: u8,
    wide_bits: Option<u32>,
    unit_count: u32,
    parts: Parts<'a>,
    resource_order: Vec<&'a str>,
    classes: Described,
    wide_classes: Described,
    folded_loads: [Option<u16>; 2],
    /// Whether it describes an unknown class, which is probably the one that it seems to lack.
    misspelt: bool,
}

impl<'a> TuningBuilder<'a> {
    pub fn new(ast: &'a Ast, name: &'a str, block: &Pipeline) -> Self {
        Self {
            name,
            ast,
            span: block.name.as_ref().map_or(block.span, |name| name.span),
            issue_width: 1,
            wide_bits: None,
            unit_count: 0,
            parts: Parts::default(),
            resource_order: Vec::new(),
            classes: Described::default(),
            wide_classes: Described::default(),
            folded_loads: [None; 2],
            misspelt: false,
        }
    }

    pub fn add(&mut self, block: &'a Pipeline, scope: &dyn Scope, all: &mut Pipelines, diagnostics: &mut Diagnostics) {
        block.attributes.iter().for_each(|clause| self.attribute(clause, scope, diagnostics));
        block.resources.iter().for_each(|resource| self.resource(resource, diagnostics));
        for stage in &block.stages {
            match self.parts.stages.get(stage.text.as_str()) {
                Some(&(first, _)) => diagnostics.push(duplicate("stage", &stage.text, stage.span, first)),
                None => drop(self.parts.stages.insert(&stage.text, (stage.span, self.parts.stages.len() as u32))),
            }
        }
        for declaration in &block.classes {
            scope.members(declaration, diagnostics, &mut |scope, diagnostics| {
                self.describe(declaration, scope, all, diagnostics);
            });
        }
        block.defines.iter().for_each(|(name, class)| self.define(name, class, all, diagnostics));
    }

    fn attribute(&mut self, clause: &Clause, scope: &dyn Scope, diagnostics: &mut Diagnostics) {
        match (clause.keyword.text.as_str(), &clause.kind) {
            (keyword @ ("issue_width" | "max_instructions_per_bundle"), ClauseKind::Attribute(args)) => {
                self.issue_width =
                    bounded((clause.span, keyword, args), 1..=255, scope, diagnostics).unwrap_or(1) as u8;
            }
            (keyword @ "wide_bits", ClauseKind::Attribute(args)) => {
                let bits = bounded((clause.span, keyword, args), 1..=1 << 16, scope, diagnostics);
                self.wide_bits = Some(bits.unwrap_or(1) as u32);
            }
            (keyword, _) if IGNORED.contains(&keyword) => {}
            _ => diagnostics.push(unknown_clause(&clause.keyword, "a pipeline", &[ATTRIBUTES, IGNORED])),
        }
    }

    fn resource(&mut self, Resource { name, any_of }: &'a Resource, diagnostics: &mut Diagnostics) {
        if let Some(&(first, _)) = self.parts.resources.get(name.text.as_str()) {
            return diagnostics.push(duplicate("resource", &name.text, name.span, first));
        }
        let mut units = UnitSet::default();
        for member in any_of {
            match self.parts.resources.get(member.text.as_str()) {
                Some(&(_, member)) => units = units.union(member),
                None => diagnostics.push(unknown(
                    "resource",
                    &member.text,
                    member.span,
                    self.resource_order.iter().copied(),
                )),
            }
        }
        if any_of.is_empty() {
            if self.unit_count < UnitSet::UNITS {
                units = UnitSet::of(&[self.unit_count]);
            } else if self.unit_count == UnitSet::UNITS {
                let message = format!("`{name}` is unit 33, but the scheduler's mask has 32 bits");
                diagnostics.push(Diagnostic::error("resource-overflow", name.span, message).help(
                    "leave out units that never limit a loop; a choice such as `ALU = ALU0 | ALU1` takes no bit",
                ));
            }
            self.unit_count += 1;
        }
        self.parts.resources.insert(&name.text, (name.span, units));
        self.resource_order.push(&name.text);
    }

    fn describe(
        &mut self,
        declaration: &Declaration,
        scope: &dyn Scope,
        all: &mut Pipelines,
        diagnostics: &mut Diagnostics,
    ) {
        let figures = class::resolve(declaration, &self.parts, scope, diagnostics);
        let Some(targets) = declaration.attribute("wide") else {
            let Some(name) = scope.name(&declaration.name, diagnostics) else { return };
            return self.record(name, declaration.name.span, figures, all, diagnostics);
        };
        if self.wide_bits.replace(self.wide_bits.unwrap_or(u32::MAX)).is_none() {
            let message = format!("pipeline `{}` does not say what is wide", self.name);
            let error = Diagnostic::error("missing-clause", declaration.name.span, message);
            diagnostics.push(error.help("add `wide_bits = 512;` to its attributes"));
        }
        for target in targets {
            let Some(target) = class_name(target, diagnostics) else { continue };
            let Some(name) = scope.name(target, diagnostics) else { continue };
            let Some(id) = all.find(self.ast, &name, target.span, diagnostics) else { continue };
            if let Some((first, _)) = self.wide_classes.insert(id, (target.span, figures.clone())) {
                diagnostics.push(duplicate("the wide form of", &name, target.span, first));
            }
        }
    }

    fn record(
        &mut self,
        name: String,
        span: Span,
        figures: Figures,
        all: &mut Pipelines,
        diagnostics: &mut Diagnostics,
    ) {
        let id = if self.ast.pipe_classes.is_empty() && all.class(&name).is_none() {
            all.declare(name.clone(), span, diagnostics)
        } else {
            all.find(self.ast, &name, span, diagnostics)
        };
        self.misspelt |= id.is_none();
        if let Some((first, _)) = id.and_then(|id| self.classes.insert(id, (span, figures))) {
            diagnostics.push(duplicate("pipe class", &name, span, first));
            self.misspelt = true;
        }
    }

    /// `name = class`: a role for a class, or a class with the figures of another.
    fn define(&mut self, name: &Name, class: &Name, all: &mut Pipelines, diagnostics: &mut Diagnostics) {
        let id = all.find(self.ast, &class.text, class.span, diagnostics);
        if let Some(role) = FOLDED_LOADS.iter().position(|&role| role == name.text) {
            self.folded_loads[role] = id.map(|id| id as u16);
        } else if name.text != "MachNop" {
            let figures = id.and_then(|id| self.classes.get(&id)).map(|(_, figures)| figures.clone());
            if id.is_some() && figures.is_none() {
                let message = format!("pipeline `{}` has not described `{class}` yet", self.name);
                diagnostics.push(Diagnostic::error("pipeline-incomplete", class.span, message));
                self.misspelt = true;
            }
            self.record(name.text.clone(), name.span, figures.unwrap_or_default(), all, diagnostics);
        }
    }

    pub fn finish(self, all: &Pipelines, diagnostics: &mut Diagnostics) -> Tuning {
        let (mut classes, mut wide_classes, mut missing) = (Vec::<Figures>::new(), Vec::<Figures>::new(), Vec::new());
        for (id, class) in all.classes.iter().enumerate() {
            let (own, wide) = match (self.classes.get(&id), class.like) {
                (Some((_, figures)), _) => (figures.clone(), figures.clone()),
                (None, Some(like)) => (classes[like].clone(), wide_classes[like].clone()),
                (None, None) => {
                    missing.push(class);
                    Default::default()
                }
            };
            classes.push(own);
            wide_classes.push(self.wide_classes.get(&id).map_or(wide, |(_, figures)| figures.clone()));
        }
        missing.retain(|class| !self.ast.damaged.iter().any(|damaged| damaged.text == class.name));
        for class in missing.iter().filter(|_| !self.misspelt) {
            let message = format!("pipeline `{}` gives no latency or units for pipe class `{}`", self.name, class.name);
            diagnostics.push(
                Diagnostic::error("pipeline-incomplete", class.span, message)
                    .label(self.span, "this pipeline")
                    .help("describe it in every pipeline, or declare it outside them with `like(other_class);`"),
            );
        }
        if self.wide_classes.is_empty() {
            wide_classes.clear();
        }
        let resource = |&name: &&str| (name.to_owned(), self.parts.resources[name].1.iter().collect());
        Tuning {
            name: self.name.to_owned(),
            issue_width: self.issue_width,
            resources: self.resource_order.iter().map(resource).collect(),
            classes,
            wide_classes,
            wide_bits: self.wide_bits.unwrap_or(u32::MAX),
            folded_loads: self.folded_loads,
        }
    }
}
