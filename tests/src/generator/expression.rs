//! Random expressions. Each has the type asked for, or `int` for a narrower one.

use super::{Generator, NUMBERS, Variable, cast, widened};
use adlc_ir::Prim::{self, Bool, F32, F64, I8, I16, I32, I64, U16};

impl Generator {
    pub(super) fn constant(&mut self, prim: Prim) -> String {
        let small = self.random.i64(0..12);
        match prim {
            Bool => self.random.bool().to_string(),
            F32 | F64 => {
                let class = if prim == F32 { "Float" } else { "Double" };
                if self.one_in(16) {
                    return format!(
                        "{class}.{}",
                        self.pick(&["NaN", "NEGATIVE_INFINITY", "POSITIVE_INFINITY", "MAX_VALUE"])
                    );
                }
                let value =
                    self.pick(&["0.0", "1.0", "2.0", "0.5", "0.1", "-0.75", "3.0", "-1.0", "100.5", "-0.0", "1e10"]);
                format!("{value}{}", if prim == F32 { "f" } else { "" })
            }
            I8 => self.pick(&[small, small, -small, 127, -128, 100]).to_string(),
            I16 => self.pick(&[small, small, -small, 32767, -32768, 255, 1000]).to_string(),
            U16 => self.pick(&[small, small, 65535, 32768, 255, 97]).to_string(),
            _ => {
                let (power, any) = (1 << self.random.u32(1..31), self.random.i32(..).into());
                let value = self.pick(&[
                    small,
                    small,
                    small,
                    -small,
                    power,
                    power - 1,
                    any,
                    255,
                    100,
                    0x7fff_ffff,
                    -0x8000_0000,
                ]);
                match prim {
                    I64 if self.one_in(4) => format!("{}L", self.random.i64(..)),
                    I64 if self.one_in(10) => self.pick(&["Long.MIN_VALUE", "Long.MAX_VALUE"]).into(),
                    I64 => format!("{value}L"),
                    _ => value.to_string(),
                }
            }
        }
    }

    /// An element that moves with the loop.
    pub(super) fn load(&mut self, prim: Prim) -> String {
        let role = if self.one_in(12) { "out" } else { "a" };
        let array = self.array(role, prim, 2);
        format!("{array}[{}]", self.load_index())
    }

    /// The same, sometimes with its sign bits masked off.
    pub(super) fn narrow_load(&mut self, prim: Prim, unsigned: bool) -> String {
        match (self.load(prim), prim) {
            (load, I8) if unsigned => format!("({load} & 0xff)"),
            (load, I16) if unsigned => format!("({load} & 0xffff)"),
            (load, _) => load,
        }
    }

    pub(super) fn constant_or_invariant(&mut self, prim: Prim) -> String {
        if self.one_in(3) { self.invariant(prim) } else { self.constant(prim) }
    }

    /// Two operands around an operator, in either order.
    pub(super) fn either_way(&mut self, left: &str, operator: &str, right: &str) -> String {
        if self.random.bool() { format!("({left} {operator} {right})") } else { format!("({right} {operator} {left})") }
    }

    fn leaf(&mut self, prim: Prim) -> String {
        let visible: Vec<Variable> = self.visible.iter().filter(|variable| variable.prim != Bool).cloned().collect();
        match self.random.u8(..20) {
            0..6 if !visible.is_empty() => {
                let variable = self.pick(&visible);
                cast(widened(prim), widened(variable.prim), variable.name)
            }
            6 => cast(widened(prim), I32, self.shape.position.clone()),
            7..10 => {
                let source = self.type_among(&NUMBERS);
                cast(widened(prim), widened(source), self.load(source))
            }
            _ => {
                let sources: Vec<Prim> = self.theme.into_iter().filter(|&source| widened(source) == prim).collect();
                let source = if sources.is_empty() { prim } else { self.pick(&sources) };
                let unsigned = self.one_in(3);
                self.narrow_load(source, unsigned)
            }
        }
    }

    pub(super) fn expression(&mut self, prim: Prim, depth: u32) -> String {
        match prim {
            Bool => self.condition(depth),
            _ if depth == 0 || self.one_in(6) => self.leaf(prim),
            _ if self.one_in(10) => {
                let (test, then) = (self.condition(depth - 1), self.expression(prim, depth - 1));
                format!("({test} ? {then} : {})", self.operand(prim, depth - 1))
            }
            _ if self.one_in(14) => {
                let source = self.type_among(&NUMBERS);
                let value = cast(source, widened(source), self.expression(source, depth - 1));
                cast(prim, source, value)
            }
            F32 | F64 => self.float_operation(prim, depth - 1),
            _ => self.integer_operation(prim, depth - 1),
        }
    }

    /// An expression of exactly this type.
    pub(super) fn exact(&mut self, prim: Prim, depth: u32) -> String {
        cast(prim, widened(prim), self.expression(prim, depth))
    }

    fn operand(&mut self, prim: Prim, depth: u32) -> String {
        if self.one_in(3) { self.constant_or_invariant(prim) } else { self.expression(prim, depth) }
    }

    fn float_operation(&mut self, prim: Prim, depth: u32) -> String {
        let x = self.expression(prim, depth);
        match self.random.u8(..40) {
            0..3 => format!("Math.abs({x})"),
            3 => format!("(- {x})"),
            4..8 => cast(prim, F64, format!("Math.{}({x})", self.pick(&["sqrt", "floor", "ceil", "rint"]))),
            8..12 => format!("Math.{}({x}, {})", self.pick(&["min", "max"]), self.operand(prim, depth)),
            12 | 13 => format!("Math.fma({x}, {}, {})", self.operand(prim, depth), self.operand(prim, 0)),
            14 if self.one_in(4) => format!("({x} % {})", self.operand(prim, 0)),
            _ => {
                let (operator, y) = (self.pick(&["+", "+", "-", "-", "*", "*", "*", "/"]), self.operand(prim, depth));
                self.either_way(&x, operator, &y)
            }
        }
    }

    fn integer_operation(&mut self, prim: Prim, depth: u32) -> String {
        let (x, class) = (self.expression(prim, depth), if prim == I64 { "Long" } else { "Integer" });
        match self.random.u8(..40) {
            0 | 1 => format!("Math.abs({x})"),
            2 | 3 => format!("({} {x})", self.pick(&["-", "~"])),
            4..8 => format!("Math.{}({x}, {})", self.pick(&["min", "max"]), self.operand(prim, depth)),
            8..14 => format!("({x} {} {})", self.pick(&["<<", ">>", ">>>"]), self.distance(prim)),
            14 | 15 => self.division(prim, &x),
            16 => {
                let count =
                    self.pick(&["bitCount", "bitCount", "numberOfLeadingZeros", "numberOfTrailingZeros", "signum"]);
                cast(widened(prim), I32, format!("{class}.{count}({x})"))
            }
            17 if self.random.bool() => {
                format!("{class}.{}({x})", self.pick(&["reverse", "reverseBytes", "highestOneBit"]))
            }
            17 => format!("{class}.{}({x}, {})", self.pick(&["rotateLeft", "rotateRight"]), self.distance(prim)),
            18 if prim == I64 => format!("larger({x}, {})", self.operand(prim, 0)),
            _ => {
                let (operator, y) =
                    (self.pick(&["+", "+", "+", "-", "-", "*", "*", "&", "|", "^"]), self.operand(prim, depth));
                self.either_way(&x, operator, &y)
            }
        }
    }

    fn distance(&mut self, prim: Prim) -> String {
        match self.random.u8(..10) {
            0 => self.invariant(I32),
            1 => self.expression(I32, 0),
            2 => self.random.i32(-2..70).to_string(),
            _ => self.random.usize(1..=prim.bytes() * 8).to_string(),
        }
    }

    pub(super) fn division(&mut self, prim: Prim, dividend: &str) -> String {
        let divisor = match self.random.u8(..10) {
            0..3 => self.invariant(widened(prim)),
            3 => {
                let positive = self.array("pos", widened(prim), 2);
                format!("{positive}[{}]", self.load_index())
            }
            4 => format!("({} | 1)", self.expression(prim, 0)),
            5 | 6 => self.pick(&[2, 3, 7, 10, 16, 255, 1000, -1, -3, -8, 641, 65536]).to_string(),
            _ => Some(self.constant(widened(prim))).filter(|value| !value.starts_with('0')).unwrap_or("5".into()),
        };
        format!("({dividend} {} {divisor})", self.pick(&["/", "%"]))
    }

    pub(super) fn condition(&mut self, depth: u32) -> String {
        let prim = self.type_among(&NUMBERS);
        match self.random.u8(..20) {
            0..4 if depth > 0 => {
                let (left, operator) =
                    (self.condition(depth - 1), self.pick(&["&&", "&&", "||", "||", "&", "|", "^", "=="]));
                format!("({left} {operator} {})", self.condition(depth - 1))
            }
            4 if depth > 0 => format!("(!{})", self.condition(depth - 1)),
            5 if self.one_in(3) => self.invariant(Bool),
            5 => self.load(Bool),
            6 | 7 if prim.is_int() => {
                let (value, bits) = (self.expression(prim, 0), self.pick(&[1, 3, 8, 0x81]));
                format!("(({value} & {bits}) {} 0)", self.pick(&["==", "!="]))
            }
            _ => {
                let (left, right) = (self.expression(prim, depth.min(1)), self.operand(prim, 0));
                let operator = self.pick(&["<", "<", ">", ">", "<=", ">=", "==", "!="]);
                self.either_way(&left, operator, &right)
            }
        }
    }

    /// A condition that few elements meet, so that an early exit comes late.
    pub(super) fn rare_condition(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        match self.random.u8(..6) {
            0 => {
                let (one, other, index) = (self.array("same", prim, 99), self.array("same", prim, 99), self.index());
                format!("({one}[{index}] != {other}[{index}])")
            }
            _ if prim.is_float() => format!("({} {})", self.load(prim), self.pick(&["> 0.98f", "< -0.99f", ">= 1"])),
            1 => {
                let (text, index) = (self.array("text", prim, 2), self.index());
                format!("({text}[{index}] {})", self.pick(&["== 'q'", "> 125", "< 32", "== 0"]))
            }
            2 => format!("({} == {})", self.load(prim), self.parameter("key", I32)),
            3 => format!("({} && {})", self.rare_condition(), self.condition(0)),
            _ => format!("(({} & {}) == 5)", self.expression(prim, 1), self.pick(&[31, 127, 255])),
        }
    }
}
