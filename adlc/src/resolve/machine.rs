//! The machine's side of a description: registers, features and CPUs.

use std::cell::RefCell;

use rustc_hash::{FxHashMap, FxHashSet};

use super::family::Row;
use super::members::{Member, Members};
use super::scope::{Resolved, Scope, all};
use crate::model::{Cpu, FeatureSet, Register, RegisterClass, Registers};
use crate::source::Span;
use crate::syntax::ast::{Declaration, Name, RegClass, RegDef};

/// The most registers, and the most register classes.
pub const MAX_REGISTERS: usize = 1024;

/// Operands in the class of this name are conditions, and are never allocated.
pub const FLAGS_CLASS: &str = "flags";

pub(crate) struct Machine<'a> {
    pub registers: Registers,
    class_names: FxHashMap<&'a str, (Resolved<usize>, Span)>,
    /// The features that the backend knows, if it knows any.
    known_features: Option<FxHashSet<String>>,
    features: RefCell<Vec<String>>,
    cpus: Members<'a, &'a Declaration, FeatureSet>,
}

impl<'a> Machine<'a> {
    pub fn resolve(scope: &Scope<'a>, known_features: Option<Vec<String>>) -> Self {
        let mut machine = Self {
            registers: Registers::default(),
            class_names: FxHashMap::default(),
            known_features: known_features.map(FxHashSet::from_iter),
            features: RefCell::default(),
            cpus: Members::new("cpu"),
        };
        let (defs, classes) = (&mut machine.registers.defs, &mut machine.registers.classes);
        let mut register_names = FxHashMap::default();
        for def in scope.distinct("register", &scope.ast.reg_defs, |def| &def.name) {
            register_names.insert(def.name.text.as_str(), register(scope, def).map(|register| push(defs, register)));
        }
        for class in scope.distinct("register class", &scope.ast.reg_classes, |class| &class.name) {
            let index = register_class(scope, class, &register_names).map(|class| push(classes, class));
            machine.class_names.insert(&class.name.text, (index, class.name.span));
        }
        let excess_def = scope.ast.reg_defs.get(MAX_REGISTERS).map(|def| def.name.span);
        if let Some(span) = excess_def.or(scope.ast.reg_classes.get(MAX_REGISTERS).map(|class| class.name.span)) {
            let _ = scope.at_most(MAX_REGISTERS + 1, MAX_REGISTERS, "registers or register classes", span);
        }
        for cpu in &scope.ast.cpus {
            machine.cpus.add(scope, &cpu.name, scope.rows(cpu.span, &cpu.family, &[]), cpu, false);
        }
        machine
    }

    /// The class of this name.
    pub fn class(&self, scope: &Scope<'_>, name: &str, span: Span) -> Resolved<usize> {
        let Some(&(class, declaration)) = self.class_names.get(name) else {
            return Err(scope.unknown("register class", name, span, self.class_names.keys()));
        };
        scope.mark_used(declaration);
        class
    }

    /// Whether a register is in the class of the flags.
    pub fn is_flags(&self, register: usize) -> bool {
        let flags = self.class_names.get(FLAGS_CLASS).and_then(|(class, _)| class.ok());
        flags.is_some_and(|class| self.registers.classes[class].members.contains(&register))
    }

    /// The set of just this feature.
    pub fn feature(&self, scope: &Scope<'_>, name: &str, span: Span) -> Resolved<FeatureSet> {
        let mut features = self.features.borrow_mut();
        if let Some(bit) = features.iter().position(|feature| feature == name) {
            return Ok(1 << bit);
        }
        if let Some(known) = self.known_features.as_ref().filter(|known| !known.contains(name)) {
            return Err(scope.unknown("CPU feature", name, span, known));
        }
        scope.at_most(features.len() + 1, FeatureSet::BITS as usize, "CPU features", span)?;
        Ok(1 << push(&mut features, name.to_owned()))
    }

    /// The features named so far, by bit.
    pub fn features(&self) -> Vec<String> {
        self.features.borrow().clone()
    }

    /// Every `cpu`. One that has a mistake has no features.
    pub fn cpus(&self, scope: &Scope<'_>) -> Vec<Cpu> {
        let cpu = |(index, member): (usize, &Member<'_, _, _>)| Cpu {
            name: member.name.clone(),
            features: self.cpu_features(scope, index, member.span).unwrap_or_default(),
        };
        self.cpus.list.iter().enumerate().map(cpu).collect()
    }

    /// The index of the `cpu` of this name.
    pub fn cpu(&self, scope: &Scope<'_>, name: &Name, row: &Row<'_>) -> Resolved<usize> {
        let path = crate::syntax::ast::Path { name: name.clone(), args: Vec::new(), span: name.span };
        self.cpus.find(scope, &path, row)
    }

    fn cpu_features(&self, scope: &Scope<'_>, index: usize, span: Span) -> Resolved<FeatureSet> {
        self.cpus.resolve(scope, index, span, |member| {
            let (clauses, row) = (&member.declaration.clauses, &member.row);
            scope.known_clauses("a cpu", clauses, &["includes", "features"])?;
            let included = scope.list(clauses, "includes")?.unwrap_or_default().iter();
            let included =
                included.map(|cpu| self.cpu_features(scope, self.cpus.find_named(scope, cpu, row)?, cpu.span));
            let own = scope.list(clauses, "features")?.unwrap_or_default().iter();
            let own = own.map(|feature| self.feature(scope, &scope.word(feature, row)?, feature.span));
            Ok(all(included.chain(own))?.into_iter().fold(0, |set, more| set | more))
        })
    }
}

/// Appends an item, and gives its index.
pub(super) fn push<T>(list: &mut Vec<T>, item: T) -> usize {
    list.push(item);
    list.len() - 1
}

fn register(scope: &Scope<'_>, def: &RegDef) -> Resolved<Register> {
    const POLICIES: [&str; 4] = ["SOC", "SOE", "NS", "AS"];
    let encoding = scope.bounded(&def.encoding, &Row::default(), "a register's encoding", 0..=u16::MAX);
    if !POLICIES.contains(&def.save.text.as_str()) {
        return Err(scope.unknown("save policy", &def.save.text, def.save.span, POLICIES));
    }
    Ok(Register { name: def.name.text.clone(), encoding: encoding?, save: def.save.text.clone() })
}

fn register_class(
    scope: &Scope<'_>,
    class: &RegClass,
    registers: &FxHashMap<&str, Resolved<usize>>,
) -> Resolved<RegisterClass> {
    if class.code.is_some() || class.members.is_empty() {
        return scope.error("invalid-clause", class.name.span, "a register class must list its registers");
    }
    let members = all(scope.distinct("member", &class.members, |name| name).into_iter().map(|name| {
        let unknown = || Err(scope.unknown("register", &name.text, name.span, registers.keys()));
        registers.get(name.text.as_str()).copied().unwrap_or_else(unknown)
    }))?;
    Ok(RegisterClass { name: class.name.text.clone(), members })
}
