//! The physical operands of a selected rule.

/// A set of registers that values move within. Registers are named by their number in their bank.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bank {
    /// `rax` to `r15`: integers and truth values.
    General,
    /// `xmm0` to `xmm31`, at any width: floats and vectors.
    Vector,
    /// `k1` to `k7`.
    Mask,
}

impl Bank {
    /// Every bank.
    pub const ALL: [Bank; 3] = [Bank::General, Bank::Vector, Bank::Mask];

    /// The bank that holds values of a type.
    #[inline]
    pub const fn of(ty: adlc_ir::Type) -> Bank {
        if ty.is_mask() {
            Bank::Mask
        } else if ty.is_vector() || ty.is_float() {
            Bank::Vector
        } else {
            Bank::General
        }
    }

    /// The bank of a register that the description declares, or `None` for the flags.
    #[inline]
    pub fn of_register(register: &adlc_runtime::Register<'_>) -> Option<Bank> {
        match register.name.as_bytes() {
            [b'x', ..] => Some(Bank::Vector),
            [b'k', ..] => Some(Bank::Mask),
            b"rflags" => None,
            _ => Some(Bank::General),
        }
    }
}

/// What one parameter of a rule is bound to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Operand {
    /// Nothing that an instruction names, such as the flags.
    #[default]
    None,
    /// A register, by its number in its [`Bank`].
    Register(u8),
    /// A constant.
    Immediate(i64),
    /// An address, or the memory there.
    Address(Address),
    /// A place in the constant pool, or the bytes there.
    Pool(PoolOffset),
    /// A branch target.
    Label(Label),
}

/// `base + (index << scale) + displacement`, over general registers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Address {
    /// The base register.
    pub base: Option<u8>,
    /// The index register.
    pub index: Option<u8>,
    /// Log2 of the index's factor, from 0 to 3.
    pub scale: u8,
    /// The constant part.
    pub displacement: i32,
}

impl Address {
    /// `base + displacement`.
    pub const fn at(base: u8, displacement: i32) -> Address {
        Address { base: Some(base), index: None, scale: 0, displacement }
    }
}

/// A distance in bytes from the start of the constant pool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct PoolOffset(pub u32);

/// A place in the code. Labels are numbered from 0 in the order in which they are made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Label(pub u32);
