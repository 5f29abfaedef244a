//! Random loop programs, as Java. A seed always gives the same method.
//!
//! Each loop mixes a few statements from `motifs`, over expressions from `expression`, under a header from `loops`.
//! Some come from `hazards` instead.
//! Every method ends on any arguments, and most stay in bounds on those of [`crate::cases`].

mod expression;
mod hazards;
mod loops;
mod motifs;
mod nests;
mod residues;

use adlc_ir::Prim::{self, Bool, F32, F64, I8, I16, I32, I64, U16};
use adlc_java::type_name;
use fastrand::Rng;
use std::ops::Range;

const NUMBERS: [Prim; 10] = [I8, I8, I16, U16, I32, I32, I32, I64, F32, F64];
const INTEGERS: [Prim; 6] = [I8, I16, U16, I32, I32, I64];

const HELPERS: &str = "
    static final byte[] BYTES = {3, -1, 4, 1, -5, 9, 2, -6, 5, 35, 89, -79, 3, 23, -128, 127};
    static final int[] INTS = {2, 71, -828, 18284, 590452, -3536028, 74713526, 0};
    static final float[] FLOATS = {0.5f, -0f, 1e30f, -3};
    static int clamp(int x, int lo, int hi) {
        return x < lo ? lo : x > hi ? hi : x;
    }
    static long larger(long x, long y) {
        if (x > y) return x;
        return y;
    }
";

/// A class with a method `loopSEED` for each seed, after the helpers that they call.
pub fn class(name: &str, seeds: Range<u64>) -> String {
    let methods: String = seeds.map(|seed| Generator::new(seed).method(seed)).collect();
    format!("public class {name} {{{HELPERS}{methods}}}\n")
}

#[derive(Clone)]
struct Variable {
    name: String,
    prim: Prim,
}

struct Generator {
    random: Rng,
    /// The types that most of this method's arrays have.
    theme: [Prim; 2],
    arrays: Vec<Variable>,
    scalars: Vec<Variable>,
    /// The variables that outlive the loops, with their first values. They make up the result.
    carried: Vec<(Variable, String)>,
    /// The variables that an expression may read here.
    visible: Vec<Variable>,
    shape: loops::Shape,
    names: usize,
}

impl Generator {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        let first = NUMBERS[random.usize(..NUMBERS.len())];
        let theme = [first, if random.bool() { first } else { NUMBERS[random.usize(..NUMBERS.len())] }];
        let (arrays, scalars, carried, visible) = Default::default();
        Self { random, theme, arrays, scalars, carried, visible, shape: loops::Shape::default(), names: 0 }
    }

    fn method(mut self, seed: u64) -> String {
        let mut body = self.any_loop();
        if self.one_in(8) {
            body += &self.any_loop();
        }
        let declarations = self
            .carried
            .iter()
            .map(|(Variable { name, prim }, first)| format!("{} {name} = {first};\n", type_name(*prim)));
        let results = self.carried.iter().map(|(Variable { name, prim }, _)| match prim {
            Bool => format!("all = all * 31 + ({name} ? 1 : 0);\n"),
            F32 | F64 => format!("all = all * 31 + Double.doubleToLongBits({name});\n"),
            _ => format!("all = all * 31 + {name};\n"),
        });
        let (declarations, results) = (declarations.collect::<String>(), results.collect::<String>());
        let (result, end) = match results.is_empty() && !body.contains("return") {
            true => ("void", String::new()),
            false => ("long", format!("long all = 0;\n{results}return all;\n")),
        };
        let arrays = self.arrays.iter().map(|array| format!("{}[] {}", type_name(array.prim), array.name));
        let scalars = self.scalars.iter().map(|scalar| format!("{} {}", type_name(scalar.prim), scalar.name));
        let params = arrays.chain(scalars).collect::<Vec<_>>().join(", ");
        indented(&format!("static {result} loop{seed}({params}) {{\n{declarations}{body}{end}}}\n"))
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.random.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())].clone()
    }

    fn fresh(&mut self, prefix: &str) -> String {
        self.names += 1;
        format!("{prefix}{}", self.names)
    }

    /// Mostly a type of the theme, if one is among `allowed`.
    fn type_among(&mut self, allowed: &[Prim]) -> Prim {
        let themed = self.theme[self.random.usize(..2)];
        if allowed.contains(&themed) && !self.one_in(8) { themed } else { self.pick(allowed) }
    }

    /// An array parameter whose name starts with `role`: one time in `odds` an old one, and always once there are many.
    fn array(&mut self, role: &str, prim: Prim, odds: u32) -> String {
        let fits = |array: &&Variable| array.prim == prim && array.name.trim_end_matches(char::is_numeric) == role;
        let old: Vec<Variable> = self.arrays.iter().filter(fits).cloned().collect();
        if !old.is_empty() && (self.one_in(odds) || self.arrays.len() >= 7) {
            return self.pick(&old).name;
        }
        let name = self.fresh(role);
        self.arrays.push(Variable { name: name.clone(), prim });
        name
    }

    /// The scalar parameter of this name, added if it is new.
    fn parameter(&mut self, name: &str, prim: Prim) -> String {
        if self.scalars.iter().all(|scalar| scalar.name != name) {
            self.scalars.push(Variable { name: name.into(), prim });
        }
        name.into()
    }

    fn invariant(&mut self, prim: Prim) -> String {
        let name = format!("{}{}", type_name(prim), if self.one_in(4) { "B" } else { "A" });
        self.parameter(&name, prim)
    }

    fn carry(&mut self, prefix: &str, prim: Prim, first: String) -> String {
        let name = self.fresh(prefix);
        self.carried.push((Variable { name: name.clone(), prim }, first));
        name
    }

    /// A carried variable that starts from a constant or a parameter.
    fn accumulator(&mut self, prefix: &str, prim: Prim) -> String {
        let first = if self.one_in(4) { self.invariant(prim) } else { self.constant(prim) };
        self.carry(prefix, prim, first)
    }
}

fn indented(code: &str) -> String {
    let mut depth = 1;
    let lines = code.lines().map(|line| {
        depth -= usize::from(line.starts_with('}'));
        let line = format!("{}{line}\n", "    ".repeat(depth));
        depth += usize::from(line.ends_with("{\n"));
        line
    });
    lines.collect()
}

/// The type in which Java computes with `prim`.
fn widened(prim: Prim) -> Prim {
    if matches!(prim, I8 | I16 | U16) { I32 } else { prim }
}

fn cast(to: Prim, from: Prim, value: String) -> String {
    if to == from { value } else { format!("(({}) {value})", type_name(to)) }
}
