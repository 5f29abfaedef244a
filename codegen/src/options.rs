//! What a caller can choose about one compilation.

/// The choices of one compilation. The default vectorises, schedules and keeps Java's meaning exactly.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether loops are guarded, unrolled and vectorised at all. Without it the IR is compiled as it is.
    pub improve_loops: bool,
    /// Whether loops are vectorised.
    pub vectorize: bool,
    /// Whether the list scheduler orders the instructions of innermost loops.
    pub schedule: bool,
    /// A fixed unroll factor for vector loops, in place of the pipeline model's choice.
    pub unroll: Option<u32>,
    /// Whether float reductions may be summed in another order, which changes their rounding.
    pub reassociate: bool,
    /// How the code receives its arguments.
    pub entry: Entry,
    /// Whether to fill [`Compiled::listing`](crate::Compiled::listing) and [`Compiled::loops`](crate::Compiled::loops).
    pub listing: bool,
    /// The phases that leave a [`Trace`](crate::Trace).
    pub trace: Vec<Phase>,
    /// Whether independent checkers follow the passes. On by default in debug builds.
    pub verify: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            improve_loops: true,
            vectorize: true,
            schedule: true,
            unroll: None,
            reassociate: false,
            entry: Entry::SystemV,
            listing: false,
            trace: Vec::new(),
            verify: cfg!(debug_assertions),
        }
    }
}

impl Options {
    /// Whether `phase` is to leave a trace.
    pub fn traces(&self, phase: Phase) -> bool {
        self.trace.contains(&phase)
    }
}

/// How compiled code receives its arguments and reports its outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Entry {
    /// A C function, for object files: an array is a pointer and a length, the result goes through a last pointer, and
    /// the status is returned.
    SystemV,
    /// One pointer to 64-bit words, so that Rust can call any signature. See [`Executable`](crate::Executable).
    Packed,
}

/// A phase of compilation that can be traced.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Phase {
    /// Loop structure and hoisted checks.
    Loops,
    /// The dependences between a loop's accesses.
    Dependences,
    /// The IR after vectorisation.
    Vectorize,
    /// The rule chosen for each tree.
    Select,
    /// The order of each scheduled block.
    Schedule,
}

impl Phase {
    /// Every phase, in the order in which they run.
    pub const ALL: [Phase; 5] = [Phase::Loops, Phase::Dependences, Phase::Vectorize, Phase::Select, Phase::Schedule];

    /// The phase's name on a command line.
    pub fn name(self) -> &'static str {
        match self {
            Phase::Loops => "loops",
            Phase::Dependences => "dependences",
            Phase::Vectorize => "vectorize",
            Phase::Select => "select",
            Phase::Schedule => "schedule",
        }
    }
}
