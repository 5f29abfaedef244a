//! The rules of `control.ad` that no IR node selects: moves, spills, jumps and the frame's upkeep.

use adlc_ir::Type;
use adlc_runtime::{Features, FormId, OpId, RuleId, Tables, TypeId};

use crate::Bank;

/// How much of which kind of register a value needs, when it is moved or spilled.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Storage {
    /// A general register.
    General,
    /// A mask register.
    Mask,
    /// A float, or a vector of up to 128 bits.
    Vector128,
    /// A vector of 256 bits.
    Vector256,
    /// A vector of 512 bits.
    Vector512,
}

impl Storage {
    const ALL: [Storage; 5] = [Self::General, Self::Mask, Self::Vector128, Self::Vector256, Self::Vector512];

    /// What a value of this type needs.
    #[inline]
    pub const fn of(ty: Type) -> Storage {
        match (Bank::of(ty), ty.bits()) {
            (Bank::General, _) => Storage::General,
            (Bank::Mask, _) => Storage::Mask,
            (Bank::Vector, 512) => Storage::Vector512,
            (Bank::Vector, 256) => Storage::Vector256,
            (Bank::Vector, _) => Storage::Vector128,
        }
    }

    /// The size of its spill slot.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.stand_in().bytes()
    }

    /// The type that `control.ad` writes its rules for.
    const fn stand_in(self) -> Type {
        match self {
            Storage::General => Type::I64,
            Storage::Mask => Type::mask(64),
            Storage::Vector128 => Type::vector(Type::I64, 2),
            Storage::Vector256 => Type::vector(Type::I64, 4),
            Storage::Vector512 => Type::vector(Type::I64, 8),
        }
    }
}

/// A rule and the form that the CPU has, unless it has none.
pub(crate) type Choice = Option<(RuleId, FormId)>;

/// The choice for each operator. Arrays are indexed by [`Storage`].
#[derive(Clone)]
pub(crate) struct Glue {
    pub copy: [Choice; 5],
    pub spill: [Choice; 5],
    pub reload: [Choice; 5],
    pub jump: Choice,
    pub ret: Choice,
    pub push: Choice,
    pub pop: Choice,
    pub move_stack: Choice,
    pub align_stack: Choice,
    pub zero_upper: Choice,
}

impl Glue {
    pub fn find(tables: &Tables<'_>, cpu: Features) -> Glue {
        // A spill has no result, so the type of its last parameter tells its rules apart.
        let choose = |op: Option<OpId>, result: Type, last: Option<Type>| {
            let last_type = |rule| tables.params_of(rule).last().map(|param| tables.operand(param.0).ty.0);
            let rules = tables.candidates_for(op?, TypeId(result.id())).iter().map(|candidate| candidate.0);
            rules
                .filter(|&rule| last.is_none_or(|ty| last_type(rule) == Some(ty.id())) && tables.available(rule, cpu))
                .find_map(|rule| Some((rule, tables.form_on(rule, cpu)?)))
        };
        let only = |name, result| choose(operator_named(tables, name), result, None);
        let [copy, spill, reload] = ["Copy", "Spill", "Reload"].map(|name| operator_named(tables, name));
        let types = Storage::ALL.map(Storage::stand_in);
        Glue {
            copy: types.map(|ty| choose(copy, ty, None)),
            spill: types.map(|ty| choose(spill, Type::VOID, Some(ty))),
            reload: types.map(|ty| choose(reload, ty, None)),
            jump: only("Goto", Type::VOID),
            ret: only("Ret", Type::VOID),
            push: only("Push", Type::VOID),
            pop: only("Pop", Type::I64),
            move_stack: only("MoveStack", Type::I64),
            align_stack: only("AlignStack", Type::I64),
            zero_upper: only("ZeroUpper", Type::VOID),
        }
    }
}

pub(crate) fn operator_named(tables: &Tables<'_>, name: &str) -> Option<OpId> {
    tables.operators.iter().rposition(|operator| operator.name == name).map(|id| OpId(id as u16))
}
