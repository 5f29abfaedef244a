//! What became of each loop, and why.

use std::fmt;

use adlc_ir::Pos;

/// What became of one loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Remark {
    /// Where the source has the loop.
    pub pos: Pos,
    /// How the loop runs.
    pub outcome: Outcome,
    /// The tests on entry. If one fails, the loop runs as written, with every check.
    pub guards: Guards,
    /// The text for [`Phase::Loops`](crate::Phase::Loops), if that is traced.
    pub structure: String,
    /// The text for [`Phase::Dependences`](crate::Phase::Dependences), if that is traced.
    pub dependences: String,
}

impl Remark {
    pub(super) fn scalar(pos: Pos, reason: Reason) -> Remark {
        let outcome = Outcome::Scalar(Obstacle { pos, reason });
        Remark { pos, outcome, guards: Guards::default(), structure: String::new(), dependences: String::new() }
    }
}

/// How a loop runs.
#[derive(Clone, Debug, PartialEq)]
pub enum Outcome {
    /// Many iterations at a time.
    Vectorized(Vectorized),
    /// As part of the vectorised loop around it.
    InsideVectorized,
    /// One iteration at a time.
    Scalar(Obstacle),
}

/// The shape of a vectorised loop.
#[derive(Clone, Debug, PartialEq)]
pub struct Vectorized {
    /// The iterations that one vector step does.
    pub lanes: u32,
    /// The width of the widest vector.
    pub bits: u32,
    /// The vector steps in an iteration of the main loop, which is also the accumulators of each reduction.
    pub unroll: u32,
    /// How the last iterations are done.
    pub tail: Tail,
    /// Whether long runs start with a partial step that aligns an array.
    pub aligns: bool,
    /// The cycles of one vector step by the pipeline model, on which the unrolling was chosen.
    pub cycles: f32,
    /// The kinds of value and access beyond a plain map, such as "reduction" or "interleaved access".
    pub features: Vec<&'static str>,
}

/// How the iterations that do not fill a vector are done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tail {
    /// By one step with some lanes off.
    Masked,
    /// By one step that repeats some iterations.
    Overlapped,
    /// One at a time.
    Scalar,
}

/// The tests that come before a loop, in place of checks inside it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Guards {
    /// Index ranges and other checks.
    pub ranges: u32,
    /// Pairs of accesses that must not overlap.
    pub overlaps: u32,
}

/// What keeps a loop scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Obstacle {
    /// The access or value at fault, or else the loop.
    pub pos: Pos,
    /// What is wrong with it.
    pub reason: Reason,
}

macro_rules! reasons {
    ($($name:ident: $text:literal, $advice:literal;)*) => {
        /// Why a loop is not vectorised. It displays as a sentence about the [`Obstacle`]'s position.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Reason {
            $(#[doc = $text] $name,)*
        }

        impl Reason {
            /// What to change, where a change would help.
            pub fn advice(self) -> Option<&'static str> {
                Some(match self { $(Reason::$name => $advice,)* }).filter(|advice| !advice.is_empty())
            }
        }

        impl fmt::Display for Reason {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(match self { $(Reason::$name => $text,)* })
            }
        }
    };
}

reasons! {
    Disabled: "vectorisation is turned off", "";
    TooLarge: "the body has too many operations or accesses", "split it into several loops";
    NoTripCount: "nothing bounds the number of iterations on entry",
        "test a counter that moves by a constant against a limit that the loop does not change";
    InnerLoop: "it contains a loop, which is treated on its own", "";
    Unrolled: "it runs only a few times, and is unrolled into the loop around it", "";
    VaryingArray: "this access goes to different arrays in different iterations", "choose the array before the loop";
    IndexedStore: "this store's index does not move by a constant step, so two iterations may write one element",
        "move the store to a loop of its own";
    DependentAccess: "this access may read what another iteration has just stored", "store to another array";
    UncheckedIndex: "an earlier test needs these elements before their indices have been checked", "load the elements in a loop of their own";
    ConditionalStridedStore: "this store is both conditional and strided", "store a value on every path";
    FloatOrder: "this float operation needs its result from the iteration before, and another order would round differently",
        "allow reassociation (--reassociate) if this is a sum or a product and its last bits may change";
    Recurrence: "this value needs its result from the iteration before, in a way that cannot be regrouped",
        "compute it in a loop of its own";
    NoGain: "the vector code would be no faster on this CPU", "";
    NothingToDo: "it computes nothing that a vector could hold", "";
    NoMaskedStore: "this store packs values together, which needs masked stores that this CPU lacks for its type, or a loop that does nothing else", "move the store to a loop of its own";
}

impl fmt::Display for Tail {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Tail::Masked => "masked",
            Tail::Overlapped => "overlapped",
            Tail::Scalar => "scalar",
        })
    }
}
