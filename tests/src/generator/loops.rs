//! Loop headers and indices. The body is made first, and the bounds then allow for what it reaches.

use super::{Generator, INTEGERS, NUMBERS, Variable};
use adlc_ir::Prim::I32;
use adlc_java::type_name;

/// Stands for the arrays' length until the header has chosen how to spell it.
pub(super) const LENGTH: &str = "LENGTH";

/// The loop being made.
#[derive(Default)]
pub(super) struct Shape {
    /// The index of the current element.
    pub position: String,
    /// How far `position` moves in an iteration.
    pub step: i32,
    /// How far accesses reach before and after `position`.
    pub before: i32,
    pub after: i32,
    /// The largest factor on `position` in an index.
    pub stride: i32,
    /// The position is within a row of a matrix, and must not be scaled.
    pub is_in_matrix: bool,
    /// A `continue` would skip the counter's update.
    pub updates_in_body: bool,
}

impl Shape {
    /// Allows for accesses made at a position up to `distance` later.
    pub fn reach_further(&mut self, distance: i32) {
        self.after += distance * self.stride;
    }
}

impl Generator {
    /// The index `stride * position + offset`.
    pub(super) fn index_at(&mut self, stride: i32, offset: i32) -> String {
        let shape = &mut self.shape;
        let stride = if shape.is_in_matrix { 1 } else { stride };
        (shape.before, shape.after) = (shape.before.max(-offset), shape.after.max(offset - stride + 1));
        shape.stride = shape.stride.max(stride);
        let position = shape.position.clone();
        let scaled = if stride == 1 { position } else { self.either_way(&position, "*", &stride.to_string()) };
        match offset {
            0 => scaled,
            ..0 => format!("{scaled} - {}", -offset),
            _ => format!("{scaled} + {offset}"),
        }
    }

    /// An index that moves by a constant step.
    pub(super) fn index(&mut self) -> String {
        match self.random.u8(..40) {
            0..4 => {
                let offset = self.pick(&[1, 1, -1, -1, 2, 3, -3, 4, 5, -8, 16, 17, -33]);
                self.index_at(1, offset)
            }
            4 | 5 => format!("{LENGTH} - 1 - {}", self.shape.position),
            6 => {
                (self.shape.before, self.shape.after) = (self.shape.before.max(4), self.shape.after.max(19));
                format!("{} + {}", self.shape.position.clone(), self.parameter("off", I32))
            }
            7 => {
                let stride = self.random.i32(2..6);
                let offset = self.random.i32(0..stride);
                self.index_at(stride, offset)
            }
            _ => self.index_at(1, 0),
        }
    }

    /// Any index: a load may also gather, look up a small table, or stay in one place.
    pub(super) fn load_index(&mut self) -> String {
        match self.random.u8(..50) {
            0 => format!("{}[{}]", self.array("idx", I32, 2), self.index()),
            1 => {
                let prim = self.type_among(&INTEGERS[..5]);
                format!("{} & {}", self.load(prim), self.pick(&[1, 3, 7, 15, 15, 31, 63]))
            }
            2 => self.random.u8(..3).to_string(),
            3 if self.shape.is_in_matrix => self.pick(&["r", "i", "i * side + r"]).into(),
            _ => self.index(),
        }
    }

    pub(super) fn any_loop(&mut self) -> String {
        let step = if self.one_in(8) { self.pick(&[2, 2, 3, 4, 8]) } else { 1 };
        self.shape = Shape { position: "i".into(), step, stride: 1, ..Shape::default() };
        self.visible.clear();
        let code = match self.random.u8(..35) {
            0 => self.for_each(),
            1 => self.two_ended(),
            2 | 3 => self.matrix(),
            4 | 5 => self.with_inner_loop(),
            6..9 => self.while_loop(),
            9 | 10 => self.hazardous_loop(),
            11 | 12 => self.ragged_nest(),
            13 | 14 => self.rows_and_columns(),
            15 => self.padded_filter(),
            16 => self.counted(Self::residues),
            17 => self.blocks(),
            18 => self.pattern_search(),
            _ => self.counted(Self::statements),
        };
        if self.arrays.is_empty() {
            self.array("a", I32, 1);
        }
        let arrays = self.arrays.clone();
        let length = if self.one_in(3) { self.parameter("n", I32) } else { self.pick(&arrays).name + ".length" };
        code.replace(LENGTH, &length)
    }

    /// The first position and the limit, which now and then is too far.
    pub(super) fn bounds(&mut self) -> (String, String) {
        let Shape { before, after, stride, .. } = self.shape;
        let after = if self.one_in(40) { after - 1 } else { after + self.pick(&[0, 0, 0, 0, 0, 0, 1, 5]) };
        let limit = if after == 0 { LENGTH.into() } else { format!("({LENGTH} - {after})") };
        let limit = if stride == 1 { limit } else { format!("{limit} / {stride}") };
        let limit = if self.one_in(16) { format!("Math.min({limit}, {})", self.pick(&[3, 16, 61, 64])) } else { limit };
        ((before + self.pick(&[0, 0, 0, 0, 0, 0, 1, 3])).to_string(), limit)
    }

    pub(super) fn counted(&mut self, body: fn(&mut Self) -> String) -> String {
        let is_long = self.one_in(40);
        let (counter, step) = (if is_long { "long" } else { "int" }, self.shape.step);
        self.shape.position = if is_long { "((int) i)" } else { "i" }.into();
        let body = body(self);
        let (first, limit) = self.bounds();
        let [up, down] =
            if step == 1 { ["i++".into(), "i--".into()] } else { [format!("i += {step}"), format!("i -= {step}")] };
        let header = match self.random.u8(..20) {
            0..3 => format!("i = {limit} - 1; i >= {first}; {down}"),
            3 => format!("i = {limit} - 1; i > {first}; {down}"),
            4 if step == 1 => format!("i = {limit}; i-- > {first}; "),
            5 if step == 1 => format!("i = Math.min({first}, {limit}); i != {limit}; ++i"),
            6 => format!("i = {first}; i <= {limit} - 1; {up}"),
            7 => format!("i = {first}; {limit} > i; i = i + {step}"),
            8 => format!("i = {first}; i + {step} <= {limit}; {up}"),
            9 => format!("i = {first}; i < {limit} && i < {}; {up}", self.invariant(I32)),
            _ => format!("i = {first}; i < {limit}; {up}"),
        };
        format!("for ({counter} {header}) {{\n{body}}}\n")
    }

    /// The counter outlives the loop, and its test may look at the data.
    fn while_loop(&mut self) -> String {
        let counter = self.carry("i", I32, "0".into());
        (self.shape.position, self.shape.updates_in_body) = (counter.clone(), true);
        let goes_on = if self.random.bool() { format!(" && !{}", self.rare_condition()) } else { String::new() };
        let body = if !goes_on.is_empty() && self.random.bool() { String::new() } else { self.statements() };
        let ((first, limit), step) = (self.bounds(), self.shape.step);
        let (test, body) = (format!("{counter} < {limit}{goes_on}"), format!("{body}{counter} += {step};\n"));
        let code = match self.random.u8(..5) {
            0 => format!("if ({counter} < {limit}) {{\ndo {{\n{body}}} while ({test});\n}}\n"),
            1 => format!("while (true) {{\nif (!({test})) break;\n{body}}}\n"),
            _ => format!("while ({test}) {{\n{body}}}\n"),
        };
        format!("{counter} = {first};\n{code}")
    }

    fn for_each(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (array, next, counter) = (self.array("a", prim, 2), self.carry("next", I32, "0".into()), self.fresh("i"));
        self.shape.position = counter.clone();
        self.visible.push(Variable { name: "item".into(), prim });
        let body = self.statements();
        let (first, limit) = self.bounds();
        let is_plain = self.shape.before == 0 && self.shape.after == 0 && self.shape.stride == 1;
        let skip = if is_plain {
            String::new()
        } else {
            format!("if ({counter} < {first} || {counter} >= {limit}) continue;\n")
        };
        format!("for ({} item : {array}) {{\nint {counter} = {next}++;\n{skip}{body}}}\n", type_name(prim))
    }

    fn two_ended(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (array, name) = (self.array("out", prim, 2), type_name(prim));
        self.visible = ["low", "high"].map(|name| Variable { name: name.into(), prim }).into();
        let [low, high] =
            ["high", "low"].map(|other| if self.random.bool() { other.into() } else { self.exact(prim, 1) });
        let body =
            format!("{name} low = {array}[i];\n{name} high = {array}[j];\n{array}[i] = {low};\n{array}[j] = {high};\n");
        let ((first, limit), test) = (self.bounds(), self.pick(&["i < j", "i < j", "i <= j", "j > i"]));
        format!("for (int i = {first}, j = {limit} - 1; {test}; i++, j--) {{\n{body}}}\n")
    }
}
