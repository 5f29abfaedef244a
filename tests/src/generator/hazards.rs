//! Statements and headers that tempt a vectoriser into a wrong assumption.

use super::loops::LENGTH;
use super::{Generator, INTEGERS, NUMBERS, Variable, widened};
use adlc_ir::Prim::{Bool, F32, I8, I32};
use adlc_java::type_name;

impl Generator {
    pub(super) fn hazard(&mut self) -> String {
        let hazards = [
            Self::guarded_load,
            Self::guarded_division,
            Self::fixed_address,
            Self::run_time_stride,
            Self::chosen_array,
            Self::constant_table,
            Self::switch,
            Self::inner_loop,
            Self::inner_loop,
            Self::entangled,
            Self::rewritten_element,
            Self::many_values,
        ];
        self.pick(&hazards)(self)
    }

    /// The access is in bounds only where its condition holds.
    fn guarded_load(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (array, position, shift) =
            (self.array("a", prim, 2), self.shape.position.clone(), self.random.i32(-20..20));
        let index = if self.random.bool() {
            format!("({position} + {shift})")
        } else {
            format!("({} + {shift})", self.load(I32))
        };
        let test = format!("({index} >= 0 && {index} < {array}.length)");
        if self.one_in(3) {
            return format!("if {test} {array}[{index}] = {};\n", self.exact(prim, 1));
        }
        let value = format!("({test} ? {array}[{index}] : {})", self.expression(prim, 0));
        self.store(prim, widened(prim), value)
    }

    fn guarded_division(&mut self) -> String {
        let prim = self.type_among(&INTEGERS);
        let divisor = if self.random.bool() { self.invariant(prim) } else { self.load(prim) };
        let divisor = if self.random.bool() { format!("({divisor} & 3)") } else { divisor };
        let value = format!("({divisor} != 0 ? {} {} {divisor} : 1)", self.expression(prim, 0), self.pick(&["/", "%"]));
        self.store(prim, widened(prim), value)
    }

    /// A running value that lives in an element, which other accesses may reach.
    fn fixed_address(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (array, index) = (self.array("out", prim, 2), self.pick(&["0", "2", "LENGTH / 2", "LENGTH - 1"]));
        let store = format!("{array}[{index}] {} {};\n", self.pick(&["=", "+=", "+="]), self.exact(prim, 1));
        if self.one_in(3) { format!("if ({}) {store}", self.condition(0)) } else { store }
    }

    fn run_time_stride(&mut self) -> String {
        let (prim, taps, position) =
            (self.type_among(&NUMBERS), self.parameter("taps", I32), self.shape.position.clone());
        self.index_at(3, 0);
        let index = self.pick(&[
            format!("{position} * ({taps} & 3)"),
            format!("{position} >> 1"),
            format!("{position} ^ 1"),
            format!("{position} % ({taps} + 1)"),
            format!("({position} << 1) + 1"),
            format!("{position} & 255"),
            format!("(short) {position}"),
            format!("{LENGTH} - 1 - 2 * {position}"),
            format!("{position} * 65536 * 65536 + {position} + 0x7fffffff + 0x7fffffff + 2"),
        ]);
        if self.one_in(3) {
            return format!("{}[{index}] = {};\n", self.array("out", prim, 3), self.exact(prim, 1));
        }
        let value = format!("{}[{index}]", self.array("a", prim, 2));
        self.store(prim, prim, value)
    }

    fn chosen_array(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let test = if self.one_in(3) { self.condition(0) } else { self.invariant(Bool) };
        let (one, other) = (self.array("a", prim, 3), self.array("out", prim, 3));
        format!("({test} ? {one} : {other})[{}] += {};\n", self.index(), self.expression(prim, 0))
    }

    fn constant_table(&mut self) -> String {
        let (table, prim, mask) =
            self.pick(&[("BYTES", I8, 15), ("INTS", I32, 7), ("INTS", I32, 3), ("FLOATS", F32, 3)]);
        let (source, target) = (self.type_among(&INTEGERS[..5]), self.type_among(&NUMBERS));
        let value = format!("{table}[{} & {mask}]", self.expression(source, 0));
        self.store(target, prim, value)
    }

    fn switch(&mut self) -> String {
        let selector = self.expression(I32, 0);
        let cases = ["case 0", "case 2", "default"]
            .map(|label| format!("{label}: {{\n{}}}\n{}", self.arm(), if self.one_in(4) { "" } else { "break;\n" }));
        format!("switch ({selector} & 3) {{\n{}}}\n", cases.concat())
    }

    /// Any statements, a few times over: their exits and stores now belong to an inner loop.
    fn inner_loop(&mut self) -> String {
        let (counter, outer) = (self.fresh("t"), self.shape.position.clone());
        let trips = match self.random.u8(..5) {
            0 => format!("({} & 3)", self.parameter("taps", I32)),
            1 => format!("({outer} & 3)"),
            2 => format!("({} & 3)", self.load(I32)),
            _ => self.random.u8(1..5).to_string(),
        };
        if self.random.bool() {
            self.shape.position = format!("({outer} + {counter})");
        }
        self.visible.push(Variable { name: counter.clone(), prim: I32 });
        let body = self.arm();
        self.visible.pop();
        self.shape.position = outer;
        self.shape.reach_further(3);
        format!("for (int {counter} = 0; {counter} < {trips}; {counter}++) {{\n{body}}}\n")
    }

    /// Carried values that read each other, and so only look like reductions.
    fn entangled(&mut self) -> String {
        let prim = widened(self.type_among(&NUMBERS));
        let names = [(); 2].map(|()| self.accumulator("knot", prim));
        self.visible.extend(names.clone().map(|name| Variable { name, prim }));
        let update = |this: &mut Self| {
            let (target, value) = (this.pick(&names), this.expression(prim, 1));
            let assignment = format!("{target} {} {value};\n", this.pick(&["=", "+=", "+=", "-="]));
            if this.one_in(3) { format!("if ({}) {assignment}", this.condition(0)) } else { assignment }
        };
        update(self) + &update(self)
    }

    /// Stores and loads of one element in one iteration, some of them conditional.
    fn rewritten_element(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (array, index) = (self.array("out", prim, 2), self.index());
        let steps = (0..self.random.u8(2..5)).map(|_| match self.random.u8(..5) {
            0 => format!("if ({array}[{index}] > 0) {array}[{index}] = {};\n", self.exact(prim, 1)),
            1 => self.store(prim, prim, format!("{array}[{index}]")),
            2 => format!("if ({}) {array}[{index}]++;\n", self.condition(0)),
            3 => format!("if {} break;\n", self.rare_condition()),
            _ => format!("{array}[{index}] {} {};\n", self.pick(&["=", "+="]), self.exact(prim, 0)),
        });
        steps.collect()
    }

    /// More live values than there are registers.
    fn many_values(&mut self) -> String {
        let prim = widened(self.type_among(&NUMBERS));
        let names: Vec<String> = (0..self.random.u8(6..20)).map(|_| self.fresh("live")).collect();
        let declarations: String =
            names.iter().map(|name| format!("{} {name} = {};\n", type_name(prim), self.exact(prim, 1))).collect();
        let products: Vec<String> =
            names.iter().zip(names.iter().rev()).map(|(one, other)| format!("{one} * {other}")).collect();
        let first = self.map();
        declarations + &first + &self.store(prim, prim, format!("({})", products.join(" - ")))
    }

    /// Counters that pass the ends of their types, or have limits that the body can change.
    pub(super) fn hazardous_loop(&mut self) -> String {
        let kind = self.random.u8(..6);
        self.shape.position = match kind {
            0..3 => "(i - base)".into(),
            3 => "(base - i)".into(),
            _ => "((int) i)".into(),
        };
        let body = self.statements();
        let (first, limit) = self.bounds();
        let edge =
            self.pick(&["Integer.MAX_VALUE - LENGTH", "Integer.MAX_VALUE - 40", "Integer.MIN_VALUE", "-30", "1 << 30"]);
        // Leaving by the bounds keeps a counter that wraps from running for long.
        let fence = format!("if ({0} < {first} || {0} >= {limit}) break;\n", self.shape.position);
        let (header, fence) = match kind {
            0 => (format!("int i = base + {first}; i < base + {limit}; i++"), &*fence),
            1 => (format!("int i = base + {first}; i - base < {limit}; i++"), ""),
            2 => (format!("int i = base + {first}; i <= Integer.MAX_VALUE; i += {}", self.shape.step), &*fence),
            3 => (format!("int i = base - {first}; i >= base - {limit} + 1; i--"), &*fence),
            4 => (format!("{} i = {first}; i < {limit}; i++", self.pick(&["short", "char"])), &*fence),
            _ => (format!("int i = {first}; i < {limit} && i <= ({}[0] | 64); i++", self.array("out", I32, 1)), ""),
        };
        format!("{{\nint base = {edge};\nfor ({header}) {{\n{fence}{body}}}\n}}\n")
    }

    /// A nest whose inner bounds move with the outer loop, with work before and after, and a way out of both.
    pub(super) fn ragged_nest(&mut self) -> String {
        self.parameter("side", I32);
        self.shape.position = "r".into();
        let before = if self.one_in(3) { self.map() } else { String::new() };
        self.shape.position = self.pick(&["i", "(r + i)", "(r * side + i)", "(r * side + i)", "(i * side + r)"]).into();
        let mut body = self.statements();
        if self.one_in(4) {
            body += &format!("if {} {} rows;\n", self.rare_condition(), self.pick(&["break", "continue"]));
        }
        self.shape.position = "r".into();
        let after = if self.one_in(3) { self.map() } else { String::new() };
        let (first, _) = self.bounds();
        let rows =
            self.pick(&[format!("int r = {first}; r < side - 1; r++"), format!("int r = side - 2; r >= {first}; r--")]);
        let columns = self.pick(&[
            "int i = 0; i <= r; i++",
            "int i = r; i < side; i++",
            "int i = side - 1; i > 0; i--",
            "int i = 1; i < side; i += 2",
        ]);
        format!("rows: for ({rows}) {{\n{before}for ({columns}) {{\n{body}}}\n{after}}}\n")
    }
}
