//! Conversions between types.

use adlc_ir::Op;

use super::arithmetic::{spare_bits, width};
use super::{Builder, Prim, Value};

impl Builder {
    /// Converts to a number as Rust's `as` does: integers wrap, and floats saturate, with NaN giving 0.
    #[track_caller]
    pub fn cast(&mut self, value: Value, to: Prim) -> Value {
        self.locate();
        let (from, x, ty) = (value.prim, self.id(value), to.value_type());
        let id = match (from, to) {
            _ if from == to => x,
            (_, Prim::Bool) => {
                self.fail(format!("{from} cannot be cast to bool; compare it with zero"));
                return self.zero(to);
            }
            (Prim::Bool, Prim::F32 | Prim::F64) => {
                let unit = self.cast(value, Prim::I32);
                return self.cast(unit, to);
            }
            (Prim::Bool, _) => self.ir.pure(Op::ZExt, ty, &[x]),
            (Prim::F32 | Prim::F64, Prim::F32 | Prim::F64) => self.ir.pure(Op::FloatCast, ty, &[x]),
            (Prim::F32 | Prim::F64, Prim::U32 | Prim::U64) => self.ir.pure(Op::FloatToUInt, ty, &[x]),
            (Prim::F32 | Prim::F64, _) => {
                let whole = self.ir.pure(Op::FloatToInt, ty, &[x]);
                if spare_bits(to) > 0 { self.clamp(to, whole) } else { whole }
            }
            (Prim::U32 | Prim::U64, Prim::F32 | Prim::F64) => self.ir.pure(Op::UIntToFloat, ty, &[x]),
            (_, Prim::F32 | Prim::F64) => self.ir.pure(Op::IntToFloat, ty, &[x]),
            _ => {
                let resize = match ty {
                    _ if ty == from.value_type() => return self.wrapped(x, to),
                    adlc_ir::Type::I32 => Op::Trunc,
                    _ if from.is_unsigned() => Op::ZExt,
                    _ => Op::SExt,
                };
                let resized = self.ir.pure(resize, ty, &[x]);
                return self.wrapped(resized, to);
            }
        };
        self.value(id, to)
    }

    /// The same bits as another number of the same size.
    #[track_caller]
    pub fn bitcast(&mut self, value: Value, to: Prim) -> Value {
        self.locate();
        if width(value.prim) != width(to) || value.prim == Prim::Bool || to == Prim::Bool {
            self.fail(format!("the bits of {} are not those of {to}", value.prim));
            return self.zero(to);
        }
        let x = self.id(value);
        let id = self.ir.pure(Op::Bitcast, to.value_type(), &[x]);
        self.wrapped(id, to)
    }
}
