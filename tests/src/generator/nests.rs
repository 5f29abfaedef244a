//! Loops in loops, over matrices and windows.

use super::loops::{LENGTH, Shape};
use super::{Generator, INTEGERS, NUMBERS, widened};
use adlc_ir::Prim::{self, I32};
use adlc_java::type_name;

impl Generator {
    /// Any statements, over the rows and columns of a square matrix.
    pub(super) fn matrix(&mut self) -> String {
        self.parameter("side", I32);
        let position = self.pick(&["(r * side + i)", "(r * side + i)", "(i + side * r)", "(i * side + r)"]);
        self.shape = Shape { position: position.into(), step: 1, stride: 1, is_in_matrix: true, ..Shape::default() };
        let body = self.statements();
        let rows = match (self.shape.before, self.shape.after) {
            (0, 0) => "int r = 0; r < side".into(),
            (before, after) => format!("int r = {0}; r < side - {1}", (before + 7) / 8, (after + 7) / 8),
        };
        format!("for ({rows}; r++) {{\nfor (int i = 0; i < side; i++) {{\n{body}}}\n}}\n")
    }

    /// A filter, or a product with a matrix: each element is the result of an inner loop.
    pub(super) fn with_inner_loop(&mut self) -> String {
        match self.random.u8(..4) {
            0 => self.counted(|this| {
                this.shape.after = 19;
                let taps =
                    if this.random.bool() { this.parameter("taps", I32) } else { this.random.u8(1..9).to_string() };
                let window = format!("{} + t", this.shape.position);
                this.inner_reduction(&taps, [&window, "t"], &this.shape.position.clone())
            }),
            kind => {
                self.parameter("side", I32);
                let (indices, target) = match kind {
                    1 => (["r * side + t", "t * side + i"], "r * side + i"),
                    2 => (["t * side + i", "t"], "i"),
                    _ => (["i * side + t", "t"], "i"),
                };
                let columns =
                    format!("for (int i = 0; i < side; i++) {{\n{}}}\n", self.inner_reduction("side", indices, target));
                if kind == 1 { format!("for (int r = 0; r < side; r++) {{\n{columns}}}\n") } else { columns }
            }
        }
    }

    /// A few neighbouring elements from each of many blocks.
    pub(super) fn blocks(&mut self) -> String {
        let (size, count) = (self.random.u8(9..21), self.random.u8(2..17));
        let size = if self.one_in(4) { format!("({} + 8)", self.parameter("taps", I32)) } else { size.to_string() };
        let (index, target) =
            (format!("i * {size} + t"), if self.one_in(4) { format!("i * {size} + 1") } else { "i".into() });
        let body = self.inner_reduction(&count.to_string(), [&index, "t"], &target);
        format!("for (int i = 0; i < ({LENGTH} - {count}) / {size}; i++) {{\n{body}}}\n")
    }

    /// Compares a pattern at each position.
    pub(super) fn pattern_search(&mut self) -> String {
        self.counted(|this| {
            this.shape.after = 19;
            let (prim, taps, at) =
                (this.type_among(&INTEGERS), this.parameter("taps", I32), this.shape.position.clone());
            let [text, pattern] = [(); 2].map(|()| this.array("a", prim, 3));
            let mask = this.pick(&[1, 3, -1]);
            let equal = format!("({text}[{at} + t] & {mask}) == ({pattern}[t] & {mask})");
            let (length, action) = (this.pick(&[taps.as_str(), &taps, "1", "2", "3"]).to_string(), this.arm());
            match this.random.u8(..3) {
                0 => format!("int t = 0;\nwhile (t < {length} && {equal}) t++;\nif (t == {length}) {{\n{action}}}\n"),
                1 => format!("int t = 0;\nwhile (t < {length} && {equal}) t++;\n{}", this.store(I32, I32, "t".into())),
                _ => format!("test: {{\nfor (int t = 0; t < {length}; t++) if (!({equal})) break test;\n{action}}}\n"),
            }
        })
    }

    /// A window that tests keep inside its array, or almost do.
    pub(super) fn padded_filter(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let [source, weights] = [(); 2].map(|()| self.array("a", prim, 6));
        let (out, taps) = (self.array("out", prim, 3), self.parameter("taps", I32));
        let at = self.pick(&["i - t", "i + t", "i + t - taps / 2", "i - taps + t", "2 * i - t", "i - 2 * t + 3"]);
        let (above, below) = (self.pick(&["j >= 0", "j >= 0", "j > 0", "j >= -1"]), format!("j < {source}.length"));
        let test =
            self.pick(&[above.into(), below.clone(), format!("{above} && {below}"), format!("{above} && {below}")]);
        let (sum, element) = (type_name(widened(prim)), type_name(prim));
        let window = format!("int j = {at};\nif ({test}) s += {source}[j] * {weights}[t];\n");
        let window = if self.random.bool() {
            format!("for (int t = 0; t < {taps}; t++) {{\n{window}}}\n")
        } else {
            format!("int t = {taps};\n{window}")
        };
        format!("for (int i = 0; i < {LENGTH}; i++) {{\n{sum} s = 0;\n{window}{out}[i] = ({element}) s;\n}}\n")
    }

    /// Inner loops that load and store along rows or down columns, with a running value.
    pub(super) fn rows_and_columns(&mut self) -> String {
        self.parameter("side", I32);
        let prim = self.type_among(&NUMBERS);
        let (sum, mut body) = (type_name(widened(prim)), String::new());
        for _ in 0..self.pick(&[1, 1, 1, 2]) {
            let statements: String = (0..self.pick(&[1, 1, 2, 3])).map(|_| self.matrix_statement(prim)).collect();
            let header = self.pick(&[
                "0; t < side; t++",
                "0; t < side; t++",
                "1; t < side - 1; t++",
                "0; t < side / 2; t++",
                "side - 1; t >= 0; t--",
            ]);
            let condition = if self.one_in(12) { "if ((i & 2) == 0) " } else { "" };
            body += &format!("{condition}for (int t = {header}) {{\n{statements}}}\n");
        }
        if self.random.bool() {
            body += &format!("{}[i] = ({}) s;\n", self.array("out", prim, 8), type_name(prim));
        }
        let header = self.pick(&["0; i < side; i++", "0; i < side; i++", "1; i < side; i++", "side - 1; i >= 0; i--"]);
        format!("for (int i = {header}) {{\n{sum} s = 1;\n{body}}}\n")
    }

    fn matrix_statement(&mut self, prim: Prim) -> String {
        let place = |this: &mut Self, role: &str, usual: &str| {
            let others = [
                "t * side + i",
                "i * side + t",
                "t * side + side - 1 - i",
                "t * (side - 3) + i",
                "t * 2 + i",
                "t",
                "i",
            ];
            let index = if this.one_in(3) { this.pick(&others) } else { usual };
            format!("{}[{index}]", this.array(role, prim, 5))
        };
        let [from, to] =
            self.pick(&[["i * side + t", "t * side + i"], ["t * side + i", "i * side + t"], ["t * side + i"; 2]]);
        let role = if self.one_in(8) { "out" } else { "a" };
        let loaded = place(self, role, from);
        match self.random.u8(..8) {
            0 | 1 => format!("s = s * 3 + {loaded};\n"),
            2 => format!("{} += {loaded};\n", place(self, "out", to)),
            3 => format!("if ({loaded} > 0) {} = ({}) s;\n", place(self, "out", to), type_name(prim)),
            4 => format!("s -= {loaded};\n{} = ({}) (s + t);\n", place(self, "out", to), type_name(prim)),
            _ => format!("{} = {loaded};\n", place(self, "out", to)),
        }
    }

    fn inner_reduction(&mut self, trips: &str, indices: [&str; 2], target: &str) -> String {
        let prim = self.type_among(&NUMBERS);
        let [x, y] = indices.map(|index| format!("{}[{index}]", self.array("a", prim, 6)));
        let (out, operator) = (self.array("out", prim, 3), self.pick(&["*", "*", "*", "+", "-"]));
        let term = if self.one_in(4) { x } else { self.either_way(&x, operator, &y) };
        let first = if self.one_in(4) { format!("{out}[{target}]") } else { self.constant(widened(prim)) };
        let update = match self.random.u8(..8) {
            0 => format!("s = Math.max(s, {term});"),
            1 => format!("if ({term} > 0) s += {y};"),
            2 => format!("s = s * 3 + {term};"),
            _ => format!("s += {term};"),
        };
        let (sum, element) = (type_name(widened(prim)), type_name(prim));
        format!(
            "{sum} s = {first};\nfor (int t = 0; t < {trips}; t++) {{\n{update}\n}}\n{out}[{target}] = ({element}) s;\n"
        )
    }
}
