//! The statements of a loop's body: one function for each class of loop that the vectoriser knows.

use super::{Generator, INTEGERS, NUMBERS, Variable, cast, widened};
use adlc_ir::Prim::{self, Bool, F32, F64, I8, I16, I32, I64, U16};
use adlc_java::type_name;

type Motif = fn(&mut Generator) -> String;

/// With their weights.
const MOTIFS: [(Motif, u32); 20] = [
    (Generator::map, 14),
    (Generator::temporary, 3),
    (Generator::conditional, 8),
    (Generator::narrow_idiom, 6),
    (Generator::byte_function, 2),
    (Generator::quotient, 4),
    (Generator::reduction, 7),
    (Generator::widening_sum, 5),
    (Generator::early_exit, 6),
    (Generator::extreme, 5),
    (Generator::find_last, 3),
    (Generator::scan, 5),
    (Generator::previous_value, 3),
    (Generator::through_memory, 4),
    (Generator::linear_recurrence, 4),
    (Generator::induction, 2),
    (Generator::filter, 5),
    (Generator::group, 6),
    (Generator::scatter, 1),
    (Generator::hazard, 14),
];

impl Generator {
    pub(super) fn statements(&mut self) -> String {
        let (count, outer) = (self.pick(&[1, 1, 1, 1, 2, 2, 3]), self.visible.len());
        let code = (0..count).map(|_| self.motif()).collect();
        self.visible.truncate(outer);
        code
    }

    fn motif(&mut self) -> String {
        let mut ticket = self.random.u32(..MOTIFS.iter().map(|(_, weight)| weight).sum::<u32>());
        for (motif, weight) in MOTIFS {
            match ticket.checked_sub(weight) {
                Some(rest) => ticket = rest,
                None => return motif(self),
            }
        }
        unreachable!("the ticket is below the sum of the weights")
    }

    fn depth(&mut self) -> u32 {
        self.pick(&[0, 1, 1, 2, 2, 3])
    }

    /// Stores a value whose type is `from` in an array of `prim`.
    pub(super) fn store(&mut self, prim: Prim, from: Prim, value: String) -> String {
        let (array, index) = (self.array("out", prim, 5), self.index());
        format!("{array}[{index}] = {};\n", cast(prim, from, value))
    }

    fn declare(&mut self, prim: Prim, value: &str) -> (String, String) {
        let name = self.fresh("v");
        self.visible.push(Variable { name: name.clone(), prim });
        (format!("{} {name} = {value};\n", type_name(prim)), name)
    }

    pub(super) fn map(&mut self) -> String {
        let (prim, depth) = (if self.one_in(25) { Bool } else { self.type_among(&NUMBERS) }, self.depth());
        let value = if self.one_in(12) { self.constant_or_invariant(prim) } else { self.expression(prim, depth) };
        if !self.one_in(4) {
            return self.store(prim, widened(prim), value);
        }
        let operator = match prim {
            Bool => self.pick(&["&=", "|=", "^="]),
            F32 | F64 => self.pick(&["+=", "-=", "*=", "/="]),
            _ => self.pick(&["+=", "+=", "-=", "*=", "&=", "|=", "^=", "<<=", ">>=", ">>>="]),
        };
        format!("{}[{}] {operator} {value};\n", self.array("out", prim, 3), self.index())
    }

    fn temporary(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let value = self.exact(prim, 1);
        self.declare(prim, &value).0 + &self.motif()
    }

    pub(super) fn arm(&mut self) -> String {
        let outer = self.visible.len();
        let code = if self.random.bool() { self.map() } else { self.motif() };
        self.visible.truncate(outer);
        code
    }

    fn conditional(&mut self) -> String {
        let (test, then) = (self.condition(1), self.arm());
        match self.random.u8(..9) {
            0 if !self.shape.updates_in_body => format!("if {} continue;\n{{\n{then}}}\n", parenthesized(&test)),
            1 | 2 => format!("if {} {{\n{then}}}\nelse {{\n{}}}\n", parenthesized(&test), self.arm()),
            3 => {
                let prim = self.type_among(&NUMBERS);
                let (place, second) = (format!("{}[{}]", self.array("out", prim, 5), self.index()), self.condition(0));
                let [x, y, z] = [(); 3].map(|()| self.exact(prim, 1));
                format!("if ({test}) {place} = {x};\nelse if ({second}) {place} = {y};\nelse {place} = {z};\n")
            }
            _ => format!("if {} {{\n{then}}}\n", parenthesized(&test)),
        }
    }

    fn narrow_idiom(&mut self) -> String {
        let prim = self.type_among(&[I8, I16, U16]);
        let (bits, unsigned) = (prim.bytes() * 8, prim == U16 || self.random.bool());
        let source = if self.one_in(5) { self.pick(&[I8, I16, I32]) } else { prim };
        let [x, y] = [(); 2].map(|()| self.narrow_load(source, unsigned));
        let value = match self.random.u8(..8) {
            0 => format!("(({x} + {y} + {}) {})", self.pick(&[0, 1, 1, 2]), self.pick(&[">> 1", ">>> 1", "/ 2"])),
            1 => format!("(({x} * {y}) {} {})", self.pick(&[">>", ">>>"]), self.pick(&[bits, bits, bits - 1, 4])),
            2 => format!("(({x} * {y} + {}) >> {})", 1 << (bits - 2), bits - 1),
            3 => format!("Math.abs({x} - {y})"),
            4 => format!("(({x} * {0} + {y} * (255 - {0}) + 128) >> 8)", self.narrow_load(I8, true)),
            _ => {
                let (low, high) =
                    if unsigned { (0, (1 << bits) - 1) } else { (-1 << (bits - 1), (1 << (bits - 1)) - 1) };
                // Bounds that are one off must not be taken for saturation.
                let [low, high] = [low, high].map(|bound: i32| bound + self.pick(&[0, 0, 0, 0, 0, 0, 1, -1]));
                let sum = format!("({x} {} {y})", self.pick(&["+", "+", "-", "-", "*"]));
                match self.random.u8(..4) {
                    0 => format!("clamp({sum}, {low}, {high})"),
                    1 => format!("Math.min({high}, Math.max({sum}, {low}))"),
                    2 => self.pick(&[format!("Math.min({sum}, {high})"), format!("Math.max({sum}, {low})")]),
                    _ => format!("Math.max({low}, Math.min({high}, {sum}))"),
                }
            }
        };
        let target = if self.one_in(6) { self.pick(&INTEGERS) } else { prim };
        self.store(target, I32, value)
    }

    /// A long function of one byte and constants.
    fn byte_function(&mut self) -> String {
        let unsigned = self.random.bool();
        let (byte, mut value) = (self.narrow_load(I8, unsigned), self.fresh("byte"));
        let (declaration, name) = (format!("int {value} = {byte};\n"), value.clone());
        for _ in 0..self.random.u8(2..6) {
            let (whole, real) = (self.constant(I32), self.constant(F32));
            value = match self.random.u8(..6) {
                0 => format!("((int) ({value} * {real}))"),
                1 => format!("({name} > {} ? {value} : {whole})", self.random.i8(..)),
                2 => format!("({value} {} {})", self.pick(&["/", "%", ">>", ">>>"]), self.random.u8(1..30)),
                3 => format!("((int) Math.sqrt({value}))"),
                _ => format!("({value} {} {})", self.pick(&["+", "*", "^", "&"]), self.pick(&[&name, &whole])),
            };
        }
        declaration
            + &match self.random.u8(..4) {
                0 => format!("if ({value} > 3) {}++;\n", self.accumulator("matches", I32)),
                1 => self.store(I32, I32, format!("((byte) {value})")),
                _ => self.store(I8, I32, value),
            }
    }

    fn quotient(&mut self) -> String {
        let prim = self.type_among(&INTEGERS);
        let dividend = self.expression(prim, 0);
        let value = self.division(prim, &dividend);
        self.store(prim, widened(prim), value)
    }

    /// A statement that folds `value` into `total`.
    fn fold(&mut self, total: &str, prim: Prim, value: &str) -> String {
        let operator = match prim {
            Bool => self.pick(&["&", "|", "^"]),
            F32 | F64 => self.pick(&["min", "max", "min", "max", "min", "max", "+"]),
            _ => self.pick(&["+", "+", "+", "+", "-", "^", "|", "&", "*", "min", "max", "max"]),
        };
        let combined = match operator {
            "min" | "max" if self.random.bool() => format!("Math.{operator}({total}, {value})"),
            "min" | "max" => format!("Math.{operator}({value}, {total})"),
            _ if operator == "-" || self.random.bool() => return format!("{total} {operator}= {value};\n"),
            _ => self.either_way(total, operator, value),
        };
        format!("{total} = {};\n", cast(prim, widened(prim), combined))
    }

    fn reduction(&mut self) -> String {
        let prim = if self.one_in(15) { Bool } else { self.type_among(&NUMBERS) };
        let (prim, depth) = (if self.one_in(4) { prim } else { widened(prim) }, self.depth());
        let (total, value) = (self.accumulator("total", prim), self.expression(prim, depth));
        let code = self.fold(&total, prim, &value);
        if self.one_in(10) { code + &self.fold(&total, prim, &value) } else { code }
    }

    fn widening_sum(&mut self) -> String {
        let (prim, wide) = (self.type_among(&INTEGERS[..4]), self.pick(&[I32, I32, I64]));
        let (total, unsigned) = (self.accumulator("sum", wide), self.random.bool());
        let other_unsigned = unsigned ^ self.one_in(4);
        let (x, y) = (self.narrow_load(prim, unsigned), self.narrow_load(prim, other_unsigned));
        match self.random.u8(..9) {
            0 | 1 => format!("{total} += {x};\n"),
            2 | 3 => format!("{total} {} {x} * {y};\n", self.pick(&["+=", "+=", "-="])),
            4 => format!("{total} += (long) {x} * {y};\n"),
            5 => format!("{total} += Math.abs({x} - {y});\n"),
            6 => format!("{total} += ({x} - {y}) * ({x} - {y});\n"),
            7 => format!("{total} += {} ? 1 : 0;\n", self.condition(1)),
            _ => format!("if ({}) {total}++;\n", self.condition(1)),
        }
    }

    fn early_exit(&mut self) -> String {
        let (test, position) = (self.rare_condition(), self.shape.position.clone());
        let exit = match self.random.u8(..6) {
            0 | 1 => format!("return {position};\n"),
            2 => format!("return {};\n", cast(I64, I32, self.expression(I32, 1))),
            3 => format!("{} = {position};\nbreak;\n", self.carry("found", I32, "-1".into())),
            4 => self.map() + "break;\n",
            _ => "break;\n".into(),
        };
        format!("if {test} {{\n{exit}}}\n")
    }

    fn extreme(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (prim, depth) = (if self.one_in(3) { prim } else { widened(prim) }, self.random.u32(..2));
        let (best, value) = (self.accumulator("best", prim), self.exact(prim, depth));
        let (declaration, value) = if self.random.bool() { self.declare(prim, &value) } else { (String::new(), value) };
        let operator = self.pick(&["<", ">", "<", ">", "<=", ">="]);
        let test = self.either_way(&value, operator, &best);
        let mut updates = vec![format!("{best} = {value};\n")];
        match self.random.u8(..6) {
            0 => return format!("{declaration}{best} = {test} ? {value} : {best};\n"),
            1 => {}
            2 => updates.push(format!("{} = {};\n", self.accumulator("with", prim), self.exact(prim, 0))),
            _ => updates.push(format!("{} = {};\n", self.carry("at", I32, "-1".into()), self.shape.position)),
        }
        self.random.shuffle(&mut updates);
        format!("{declaration}if {test} {{\n{}}}\n", updates.concat())
    }

    fn find_last(&mut self) -> String {
        let prim = if self.random.bool() { I32 } else { self.type_among(&NUMBERS) };
        let test = if self.random.bool() { self.rare_condition() } else { self.condition(1) };
        let last = self.accumulator("last", prim);
        let value = match self.random.u8(..4) {
            0 => self.constant_or_invariant(prim),
            1 | 2 if prim == I32 => self.shape.position.clone(),
            _ => self.exact(prim, 1),
        };
        match self.random.u8(..8) {
            0 => format!("{last} = {value};\n"),
            1 => format!("if ({test}) {last} = {value};\n{}", self.store(prim, prim, last.clone())),
            2 | 3 => format!("{last} = {test} ? {value} : {last};\n"),
            _ => format!("if ({test}) {last} = {value};\n"),
        }
    }

    /// Stores `running` before or after `update`, and lets later statements read it.
    fn observed(&mut self, running: String, prim: Prim, update: String) -> String {
        let target = if self.one_in(4) { self.type_among(&NUMBERS) } else { prim };
        let store = self.store(target, prim, running.clone());
        if self.one_in(3) {
            self.visible.push(Variable { name: running, prim });
        }
        if self.one_in(3) { store + &update } else { update + &store }
    }

    fn scan(&mut self) -> String {
        let prim = if self.one_in(8) { self.type_among(&NUMBERS) } else { self.type_among(&INTEGERS) };
        let (held, depth) = (if self.random.bool() { prim } else { widened(prim) }, self.random.u32(..2));
        let (running, value) = (self.accumulator("running", held), self.expression(prim, depth));
        let update = self.fold(&running, held, &value);
        self.observed(running, held, update)
    }

    fn previous_value(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let (previous, value) = (self.accumulator("previous", prim), self.exact(prim, 1));
        let (declaration, current) = self.declare(prim, &value);
        let (older, shift) = match self.one_in(4).then(|| self.accumulator("older", prim)) {
            Some(older) => (older.clone(), format!("{older} = {previous};\n")),
            None => (previous.clone(), String::new()),
        };
        let usage = match self.random.u8(..4) {
            0 => {
                format!("if ({current} {} {older}) {}++;\n", self.pick(&["!=", "<"]), self.accumulator("changes", I32))
            }
            _ => {
                let operator = self.pick(&["-", "-", "+", "*"]);
                let value = self.either_way(&current, operator, &older);
                self.store(prim, widened(prim), value)
            }
        };
        format!("{declaration}{usage}{shift}{previous} = {current};\n")
    }

    /// A dependence from one element of an array to another, forwards or backwards.
    fn through_memory(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let distance = self.pick(&[1, 1, 1, 2, 3, 4, 5, 7, 8, 9, 16, 31, 32, 64, -1, -2, -8]);
        let (array, shift) = (self.array("out", prim, 5), if self.random.bool() { distance } else { 0 });
        let [to, from] = [shift, shift - distance].map(|offset| format!("{array}[{}]", self.index_at(1, offset)));
        let other = match self.random.u8(..3) {
            0 => to.clone(),
            1 => self.constant_or_invariant(prim),
            _ => self.expression(prim, 1),
        };
        let value = match self.pick(if prim.is_float() {
            &["+", "*", "max"][..]
        } else {
            &["+", "+", "^", "-", "*", "max", "min"]
        }) {
            name @ ("max" | "min") => format!("Math.{name}({from}, {other})"),
            operator => self.either_way(&from, operator, &other),
        };
        format!("{to} = {};\n", cast(prim, widened(prim), value))
    }

    fn linear_recurrence(&mut self) -> String {
        let prim = self.pick(&[I32, I32, I32, I64, I64, I16, I8]);
        let (state, factor) = (self.accumulator("state", prim), self.constant_or_invariant(widened(prim)));
        let scaled = match self.random.u8(..6) {
            0 => format!("(({state} << {}) {} {state})", self.random.u8(1..8), self.pick(&["+", "-"])),
            1 => self.either_way(&state, "*", "31"),
            _ => self.either_way(&state, "*", &factor),
        };
        let term = if self.one_in(3) { self.constant_or_invariant(prim) } else { self.expression(prim, 0) };
        let operator = self.pick(&["+", "+", "+", "+", "+", "-", "^"]);
        let next = if self.one_in(8) { scaled } else { self.either_way(&scaled, operator, &term) };
        let update = format!("{state} = {};\n", cast(prim, widened(prim), next));
        if self.random.bool() { self.observed(state, prim, update) } else { update }
    }

    fn induction(&mut self) -> String {
        let prim = self.type_among(&INTEGERS);
        let (counter, step) = (self.accumulator("counter", prim), self.constant_or_invariant(prim));
        let update = format!("{counter} {} {step};\n", self.pick(&["+=", "-="]));
        self.observed(counter, prim, update)
    }

    fn filter(&mut self) -> String {
        let (count, test) = (self.carry("kept", I32, "0".into()), self.condition(1));
        let keep = |this: &mut Self| {
            let prim = this.type_among(&NUMBERS);
            let depth = this.random.u32(..2);
            let (prim, value) =
                if this.one_in(4) { (I32, this.shape.position.clone()) } else { (prim, this.exact(prim, depth)) };
            let role = if this.one_in(6) { "a" } else { "out" };
            (this.array(role, prim, 4), value)
        };
        let (array, value) = keep(self);
        match self.random.u8(..6) {
            0 => {
                let (second, other) = keep(self);
                format!("if ({test}) {{\n{array}[{count}] = {value};\n{second}[{count}] = {other};\n{count}++;\n}}\n")
            }
            1 => format!("{array}[{count}] = {value};\n{count} += {test} ? 1 : 0;\n"),
            2 => format!("if ({test}) {{\n{array}[{count}] = {value};\n{count} = {count} + 1;\n}}\n"),
            _ => format!("if ({test}) {array}[{count}++] = {value};\n"),
        }
    }

    /// Adjacent elements: interleaved channels, or a body unrolled by hand.
    fn group(&mut self) -> String {
        let (prim, step) = (self.type_among(&NUMBERS), self.shape.step);
        let size = if step > 1 { step.min(4) } else { self.pick(&[2, 2, 2, 3, 3, 4]) };
        let stride = if step > 1 { 1 } else { size };
        let source_prim = if self.one_in(4) { self.type_among(&NUMBERS) } else { prim };
        let role = if self.one_in(5) { "out" } else { "a" };
        let (source, target) = (self.array(role, source_prim, 2), self.array("out", prim, 3));
        let mut members: Vec<i32> = (0..size).collect();
        if self.one_in(3) {
            self.random.shuffle(&mut members);
        }
        members.truncate(if self.one_in(6) { members.len() - 1 } else { members.len() });
        let loads: Vec<String> =
            members.iter().map(|&member| format!("{source}[{}]", self.index_at(stride, member))).collect();
        let (kind, operator, operand) =
            (self.random.u8(..6), self.pick(&["+", "-", "*"]), self.constant_or_invariant(source_prim));
        if kind == 0 {
            let terms: Vec<String> =
                loads.iter().map(|load| format!("({load} * {})", self.constant(source_prim))).collect();
            return self.store(prim, widened(source_prim), format!("({})", terms.join(" + ")));
        }
        let statement = |(&member, load): (&i32, &String)| {
            let value = match kind {
                1 => return self.store(prim, source_prim, load.clone()),
                2 => self.expression(source_prim, 1),
                3 => format!("({} {operator} {})", self.pick(&loads), self.pick(&loads)),
                _ => self.either_way(load, operator, &operand),
            };
            format!("{target}[{}] = {};\n", self.index_at(stride, member), cast(prim, widened(source_prim), value))
        };
        members.iter().zip(&loads).map(statement).collect()
    }

    fn scatter(&mut self) -> String {
        let prim = self.type_among(&NUMBERS);
        let index = if self.random.bool() {
            format!("{}[{}]", self.array("idx", I32, 2), self.index())
        } else {
            self.load(I8) + " & 7"
        };
        format!("{}[{index}] {} {};\n", self.array("out", prim, 5), self.pick(&["=", "+="]), self.exact(prim, 0))
    }
}

fn parenthesized(test: &str) -> String {
    if test.starts_with('(') { test.into() } else { format!("({test})") }
}
