//! A description's tables, seen from one CPU.

use std::fmt;
use std::sync::Arc;

use adlc_ir::{Op, Type};
use adlc_runtime::{ClassId, Features, Matcher, OpId, Pipeline, QueryCache, Register, Tables, Timing, TypeId};

use crate::encoding::Encodings;
use crate::glue::Glue;
use crate::{Bank, Cpu, CpuError, DESCRIPTION, Level};

/// Everything that adlc generates for x86-64. [`include_description!`](crate::include_description) makes one.
pub struct Description {
    /// The matcher's tables.
    pub tables: &'static Tables<'static>,
    /// The pipeline model of each tuning, the generic one first.
    pub pipelines: &'static [Pipeline<'static>],
    #[doc(hidden)]
    pub encodings: &'static Encodings,
}

/// What to compile for: a description, a CPU and a tuning. It is cheap to clone.
#[derive(Clone)]
pub struct Target {
    description: &'static Description,
    cpu: Cpu,
    features: Features,
    pipeline: &'static Pipeline<'static>,
    /// Shared by clones. Its answers do not depend on the tuning.
    queries: Arc<QueryCache<'static>>,
    pub(crate) glue: Glue,
}

impl Target {
    /// The built-in description on `cpu`.
    pub fn new(cpu: Cpu) -> Target {
        Target::with_description(&DESCRIPTION, cpu)
    }

    /// The built-in description on this host.
    pub fn native() -> Result<Target, CpuError> {
        Cpu::native().map(Target::new)
    }

    /// An extension of the built-in description on `cpu`.
    pub fn with_description(description: &'static Description, cpu: Cpu) -> Target {
        let tables = description.tables;
        let features = cpu.features().filter_map(|name| tables.feature(name)).fold(Features::NONE, Features::union);
        let (pipeline, glue) = (&description.pipelines[0], Glue::find(tables, features));
        let queries = Arc::new(QueryCache::new(Matcher::new(tables, features)));
        let target = Target { description, cpu, features, pipeline, queries, glue };
        if cpu.is_native() { target.tuned_for_host() } else { target }
    }

    /// The same with this host's pipeline model, as a native CPU has from the start. A level has the generic one, so
    /// that its code is the same wherever it is compiled.
    pub fn tuned_for_host(self) -> Target {
        let pipeline = Pipeline::named(self.description.pipelines, crate::tuning::of_host()).unwrap_or(self.pipeline);
        Target { pipeline, ..self }
    }

    /// The same with the pipeline model of this name.
    pub fn with_tuning(self, name: &str) -> Result<Target, CpuError> {
        match Pipeline::named(self.description.pipelines, name) {
            Some(pipeline) => Ok(Target { pipeline, ..self }),
            None => Err(CpuError::UnknownTuning { name: name.into(), known: self.tunings().collect() }),
        }
    }

    /// The names of the pipeline models.
    pub fn tunings(&self) -> impl Iterator<Item = &'static str> + use<> {
        self.description.pipelines.iter().map(|pipeline| pipeline.name)
    }

    /// The description.
    #[inline]
    pub fn description(&self) -> &'static Description {
        self.description
    }

    /// The matcher's tables.
    #[inline]
    pub fn tables(&self) -> &'static Tables<'static> {
        self.description.tables
    }

    /// The CPU.
    #[inline]
    pub fn cpu(&self) -> Cpu {
        self.cpu
    }

    /// The CPU's features, as the tables number them.
    #[inline]
    pub fn features(&self) -> Features {
        self.features
    }

    /// The matcher for the CPU.
    #[inline]
    pub fn matcher(&self) -> Matcher<'static> {
        Matcher::new(self.tables(), self.features)
    }

    /// The pipeline model.
    #[inline]
    pub fn pipeline(&self) -> &'static Pipeline<'static> {
        self.pipeline
    }

    /// The cost of the cheapest rule for an operator with all operands in registers, if there is such a rule.
    #[inline]
    pub fn cost(&self, op: Op, ty: Type, operands: &[Type]) -> Option<u32> {
        self.queries.cost(OpId(op as u16), TypeId(ty.id()), &type_ids(operands)[..operands.len()])
    }

    /// That rule's latency and units in the pipeline model.
    pub fn timing(&self, op: Op, ty: Type, operands: &[Type]) -> Option<Timing> {
        self.queries.timing(self.pipeline, OpId(op as u16), TypeId(ty.id()), &type_ids(operands)[..operands.len()])
    }

    /// The id of an operator that only the machine description declares, such as `Branch`.
    pub fn operator(&self, name: &str) -> Option<OpId> {
        crate::glue::operator_named(self.tables(), name)
    }

    /// The width of the widest vector.
    #[inline]
    pub fn vector_bits(&self) -> u32 {
        match self.cpu.level() {
            Level::V2 => 128,
            Level::V3 => 256,
            Level::V4 => 512,
        }
    }

    /// Whether vector conditions are held in mask registers.
    #[inline]
    pub fn has_masks(&self) -> bool {
        self.cpu.level() == Level::V4
    }

    /// Whether the CPU has registers for a type.
    pub fn holds(&self, ty: Type) -> bool {
        if ty.is_mask() { self.has_masks() } else { ty.bits() <= self.vector_bits() }
    }

    /// The registers of a bank that the allocator may use, in order of preference.
    pub fn allocatable(&self, bank: Bank) -> impl Iterator<Item = &'static Register<'static>> + use<> {
        let (name, limit) = match (bank, self.has_masks()) {
            (Bank::General, _) => ("gpr", 16),
            (Bank::Vector, evex) => ("xmm", if evex { 32 } else { 16 }),
            (Bank::Mask, evex) => ("kmask", if evex { 8 } else { 0 }),
        };
        let tables = self.tables();
        let class = tables.classes.iter().position(|class| class.name == name);
        let members = class.map_or(&[][..], |class| tables.registers_of(ClassId(class as u16)));
        members.iter().map(|id| &tables.registers[id.index()]).filter(move |register| register.encoding < limit)
    }

    /// Fails unless this host can run code for the target.
    pub fn check_host(&self) -> Result<(), CpuError> {
        self.cpu.check_host()
    }
}

#[inline]
fn type_ids(types: &[Type]) -> [TypeId; adlc_runtime::MAX_ARITY] {
    std::array::from_fn(|at| TypeId(types.get(at).map_or(0, |ty| ty.id())))
}

impl fmt::Debug for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Target").field("cpu", &self.cpu).field("tuning", &self.pipeline.name).finish()
    }
}
