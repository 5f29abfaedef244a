//! A CPU's execution units and latencies.
//!
//! Units and cycles are bits of a `u32`. The constructors refuse whatever does not fit, and are `const`, so a table
//! that is written by hand with a latency of 100 does not compile.

use crate::tables::{FormId, OperandKind, Param, PipeId, RuleId, Tables};

/// The cycles from an instruction's start to its result: 0 to 31.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Latency(u8);

impl Latency {
    /// The longest latency.
    pub const MAX: u32 = u32::BITS - 1;

    /// Panics above [`Latency::MAX`], which in a constant is a compile error.
    #[track_caller]
    pub const fn new(cycles: u32) -> Self {
        assert!(cycles <= Self::MAX, "a latency is at most 31 cycles; give a slower instruction 31, and hold its unit");
        Self(cycles as u8)
    }

    /// The number of cycles.
    pub const fn cycles(self) -> u32 {
        self.0 as u32
    }
}

/// Cycles from now: bit 0 is this cycle, and bit 31 the last that can be named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CycleMask(u32);

impl CycleMask {
    /// The number of cycles in a mask.
    pub const CYCLES: u32 = u32::BITS;

    /// `count` cycles from `first` on. Panics if any is past cycle 31, which in a constant is a compile error.
    #[track_caller]
    pub const fn span(first: u32, count: u32) -> Self {
        assert!(first < Self::CYCLES && count <= Self::CYCLES - first, "a unit cannot be held past cycle 31");
        Self((((1u64 << count) - 1) << first) as u32)
    }

    /// The same cycles, seen any number of cycles later.
    pub const fn after(self, cycles: u32) -> Self {
        Self(self.0.unbounded_shr(cycles))
    }

    /// The cycles of either.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two have a cycle in common.
    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The number of cycles.
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// These cycles, then those of `other`, as far as they fit.
    const fn then(self, other: Self) -> Self {
        Self(self.0 | other.0.unbounded_shl(self.0.bit_width()))
    }
}

/// Execution units, by number: 0 to 31.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitSet(u32);

impl UnitSet {
    /// The number of units that a pipeline may have.
    pub const UNITS: u32 = u32::BITS;

    /// Panics on a unit above 31, which in a constant is a compile error.
    #[track_caller]
    pub const fn of(units: &[u32]) -> Self {
        let (mut bits, mut at) = (0, 0);
        while at < units.len() {
            assert!(units[at] < Self::UNITS, "a pipeline has at most 32 units");
            bits |= 1 << units[at];
            at += 1;
        }
        Self(bits)
    }

    /// The units of either.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether the two have a unit in common.
    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether every unit of `other` is here.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }

    /// The number of units.
    pub const fn count(self) -> u32 {
        self.0.count_ones()
    }

    /// The units' numbers, in order.
    pub fn iter(self) -> impl Iterator<Item = u32> {
        let lowest_first = std::iter::successors(Some(self.0), |bits| Some(bits & bits.wrapping_sub(1)));
        lowest_first.take_while(|&bits| bits != 0).map(u32::trailing_zeros)
    }
}

/// An instruction holds any one of these units for these cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct UnitUse(pub UnitSet, pub CycleMask);

/// A name for a unit, or for any one of several.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Resource<'a>(pub &'a str, pub UnitSet);

/// What a tuning says of a pipe class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PipeClass<'a> {
    /// As written in a description.
    pub name: &'a str,
    /// From its operands to its result.
    pub latency: Latency,
    /// The number of instructions, or of issue slots, that the figures cover.
    pub instructions: u8,
    /// The units that it holds.
    pub uses: &'a [UnitUse],
}

/// One tuning: the model of one CPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pipeline<'a> {
    /// As written in a description, or `default`.
    pub name: &'a str,
    /// The most instructions that start in one cycle.
    pub issue_width: u8,
    /// How many instructions can wait for their operands at once, if the tuning says.
    pub queue_size: Option<u16>,
    /// Its units, and the named choices among them.
    pub resources: &'a [Resource<'a>],
    /// By [`PipeId`].
    pub classes: &'a [PipeClass<'a>],
    /// The same for a rule with an operand of at least `wide_bits`. It may be empty.
    pub wide_classes: &'a [PipeClass<'a>],
    /// Where `wide_classes` take over.
    pub wide_bits: u32,
    /// The class that a folded load adds to its instruction: of up to 64 bits, and of more.
    pub folded_loads: [Option<PipeId>; 2],
}

impl<'a> Pipeline<'a> {
    /// The tuning of this name.
    pub fn named<'p>(pipelines: &'p [Self], name: &str) -> Option<&'p Self> {
        pipelines.iter().find(|pipeline| pipeline.name == name)
    }

    /// A pipe class, for operands of this size.
    #[inline]
    pub fn class(&self, id: PipeId, bits: u32) -> Option<&'a PipeClass<'a>> {
        let wide = if bits >= self.wide_bits { self.wide_classes } else { &[] };
        wide.get(id.index()).or(self.classes.get(id.index()))
    }

    /// The timing of a rule in one of its forms.
    ///
    /// A folded load adds the load's units. Each instruction beyond those that the class covers adds a cycle, and
    /// a turn on the class's first unit.
    pub fn timing(&self, tables: &Tables<'_>, rule: RuleId, form: FormId) -> Timing {
        let (mut widest, mut loaded) = (0, None);
        for &Param(operand, _) in tables.params_of(rule) {
            let operand = tables.operand(operand);
            let bits = tables.types[operand.ty.index()].bits;
            widest = widest.max(bits);
            if matches!(operand.kind, OperandKind::Memory | OperandKind::Broadcast | OperandKind::Pool) {
                loaded = Some(bits);
            }
        }
        let instructions = tables.form(form).instructions;
        let Some(class) = self.class(tables.rule(rule).pipe, widest).filter(|_| instructions > 0) else {
            return Timing { instructions: instructions.into(), ..Timing::FREE };
        };
        let mut timing = Timing::of(class);
        let extra = u32::from(instructions.saturating_sub(class.instructions));
        if extra > 0 {
            timing.latency += extra;
            timing.instructions += extra;
            if let Some(first) = class.uses.first() {
                timing.hold(UnitUse(first.0, CycleMask::span(0, extra.min(CycleMask::CYCLES))));
            }
        }
        if let Some(bits) = loaded
            && let Some(load) = self.folded_loads[usize::from(bits > 64)].and_then(|load| self.class(load, bits))
            && !load.uses.iter().any(|used| class.uses.iter().any(|own| own.0.overlaps(used.0)))
        {
            timing.load_latency = load.latency.cycles();
            load.uses.iter().for_each(|&used| timing.hold(used));
        }
        timing
    }
}

/// The time that an instruction, or a sequence of them, takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timing {
    /// The cycles from its operands in registers to its result.
    pub latency: u32,
    /// The cycles that a folded load adds, from its address.
    pub load_latency: u32,
    /// The issue slots that it takes.
    pub instructions: u32,
    uses: [UnitUse; Self::MAX_USES],
    use_count: u8,
}

impl Timing {
    /// The most sets of units that a timing tells apart.
    pub const MAX_USES: usize = 6;

    /// No instruction.
    pub const FREE: Self = Self {
        latency: 0,
        load_latency: 0,
        instructions: 0,
        uses: [UnitUse(UnitSet(0), CycleMask(0)); Self::MAX_USES],
        use_count: 0,
    };

    /// That of a pipe class.
    #[inline]
    pub fn of(class: &PipeClass<'_>) -> Self {
        let mut timing =
            Self { latency: class.latency.cycles(), instructions: class.instructions.into(), ..Self::FREE };
        class.uses.iter().for_each(|&used| timing.hold(used));
        timing
    }

    /// The units that it holds.
    #[inline]
    pub fn uses(&self) -> &[UnitUse] {
        &self.uses[..self.use_count.into()]
    }

    /// Adds instructions that depend on these.
    pub fn append(&mut self, next: &Self) {
        self.latency = self.latency.saturating_add(next.latency);
        self.load_latency = self.load_latency.max(next.load_latency);
        self.instructions = self.instructions.saturating_add(next.instructions);
        next.uses().iter().for_each(|&used| self.hold(used));
    }

    #[inline]
    fn hold(&mut self, used: UnitUse) {
        let count = usize::from(self.use_count);
        match self.uses[..count].iter_mut().find(|known| known.0 == used.0) {
            Some(known) if known.1.overlaps(used.1) => known.1 = known.1.then(used.1),
            Some(known) => known.1 = known.1.union(used.1),
            None if count < Self::MAX_USES => (self.uses[count], self.use_count) = (used, self.use_count + 1),
            // Widening a choice keeps every bound a lower bound.
            None => {
                self.uses[count - 1] =
                    UnitUse(self.uses[count - 1].0.union(used.0), self.uses[count - 1].1.then(used.1))
            }
        }
    }
}
