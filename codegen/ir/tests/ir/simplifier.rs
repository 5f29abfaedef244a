//! The simplifier reaches its canonical forms, and changes no value on the way.

use adlc_ir::eval::{Datum, evaluate};
use adlc_ir::{Function, Node, Op, Signature, Type, Value};
use fastrand::Rng;

const SCALARS: [Type; 7] = [Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];

fn edge_value(rng: &mut Rng, ty: Type) -> i64 {
    if ty.is_float() {
        let values = [0.0, -0.0, 1.0, -1.0, 0.5, 4.0, 0.1, 3.0, 1e-40, 1e38, f64::INFINITY, f64::NAN, rng.f64()];
        return ty.float_bits(rng.choice(values).unwrap());
    }
    let values = [0, 0, 1, 1, -1, -1, 2, 3, 8, 24, 31, 32, 255, 256, ty.min_signed(), ty.max_signed(), rng.i64(..)];
    ty.wrap(rng.choice(values).unwrap())
}

/// Random nodes, each with its values as written for several sets of inputs.
struct Graph {
    rng: Rng,
    f: Function,
    lanes: u32,
    written: Vec<(Value, [Datum; INPUTS])>,
    /// The values of the function's own nodes.
    simplified: Vec<[Datum; INPUTS]>,
}

const INPUTS: usize = 6;

impl Graph {
    fn evaluate_new_nodes(&mut self) {
        for index in self.simplified.len()..self.f.value_count() {
            let node = self.f[Value::new(index)];
            let data = std::array::from_fn(|input| {
                let args: Vec<Datum> = node.args().iter().map(|arg| self.simplified[arg.index()][input]).collect();
                let known = self.f.as_datum(Value::new(index)).or_else(|| evaluate(node.op, node.ty, node.imm, &args));
                known.unwrap_or_else(|| Datum::from_lanes(node.ty, |_| edge_value(&mut self.rng, node.ty.lane())))
            });
            self.simplified.push(data);
        }
    }

    /// A recent value of the type, so that rules often find the same operand twice, or else a new leaf.
    fn operand(&mut self, ty: Type) -> (Value, [Datum; INPUTS]) {
        let recent = self.written.iter().rev().filter(|(value, _)| self.f.ty(*value) == ty).nth(self.rng.usize(..4));
        if let Some(&known) = recent.filter(|_| self.rng.u32(..4) != 0) {
            return known;
        }
        let leaf = match self.rng.u32(..8) {
            0..=3 => self.f.int(ty, edge_value(&mut self.rng, ty.lane())),
            4 => self.f.literal(ty, &(0..ty.lanes()).map(|_| edge_value(&mut self.rng, ty.lane())).collect::<Vec<_>>()),
            _ => self.f.make(Node::new(Op::Argument, ty, &[], self.written.len() as i64)),
        };
        self.evaluate_new_nodes();
        self.written.push((leaf, self.simplified[leaf.index()]));
        (leaf, self.simplified[leaf.index()])
    }

    fn add_node(&mut self, ops: &[Op], scalars: [Type; 2]) {
        let op = self.rng.choice(ops).copied().unwrap();
        let first = self.rng.usize(..2);
        let [ty, other] = [first, 1 - first].map(|index| Type::vector(scalars[index], self.lanes));
        let mask = Type::mask(self.lanes);
        let (result, operands) = match op {
            Op::And | Op::Or | Op::Xor | Op::Not if ty.is_float() || self.rng.bool() => (mask, vec![mask; op.arity()]),
            Op::Select => (ty, vec![mask, ty, ty]),
            Op::SExt | Op::ZExt if self.rng.u32(..3) == 0 => (ty, vec![mask]),
            Op::SExt | Op::ZExt | Op::Trunc | Op::FloatCast => (ty, vec![other]),
            _ if op.is_compare() => (mask, vec![ty, ty]),
            _ => (ty, vec![ty; op.arity()]),
        };
        let is_narrowing = result.lane_bits() < operands[0].lane_bits();
        let is_well_typed = op.accepts(result.id(), &operands.iter().map(|ty| ty.id()).collect::<Vec<_>>())
            && match op {
                Op::SExt | Op::ZExt | Op::Trunc => result != operands[0] && is_narrowing == (op == Op::Trunc),
                Op::Shl | Op::Shr | Op::Sar => self.lanes == 1,
                _ => true,
            };
        if !is_well_typed {
            return;
        }
        let (args, data): (Vec<_>, Vec<_>) = operands.into_iter().map(|ty| self.operand(ty)).unzip();
        let value = self.f.pure(op, result, &args);
        self.evaluate_new_nodes();
        let written = std::array::from_fn(|input| {
            let operands: Vec<Datum> = data.iter().map(|data| data[input]).collect();
            let (expected, actual) =
                (evaluate(op, result, 0, &operands).unwrap(), self.simplified[value.index()][input]);
            let nodes = || args.iter().chain([&value]).map(|&value| text(&self.f, value)).collect::<Vec<_>>();
            assert!(expected.admits(&actual), "{op} of {operands:?} is {expected:?}, not {actual:?}: {:#?}", nodes());
            actual
        });
        self.written.push((value, written));
    }
}

#[test]
fn random_nodes_keep_their_values() {
    use Op::*;
    let integer_themes: [&[Op]; 6] = [
        &[Add, Sub, Neg, Mul, Div, Rem, DivU, RemU],
        &[And, Or, Xor, Not, Eq, Lt, LtU],
        &[Shl, Shr, Sar, Rotl, Or, Xor, And],
        &[Select, Select, Lt, Le, LtU, LeU, Eq, Ne, Neg, Abs, Min, Max, MinU, MaxU],
        &[Select, Select, Lt, Le, Not, And, Or],
        &[SExt, ZExt, Trunc, And, Shr, Lt, Le, LtU, LeU, Eq, Ne],
    ];
    let float_themes: [&[Op]; 2] = [
        &[FloatCast, FloatCast, FloatCast, Add, Sub, Mul, Div, Sqrt, Neg, Abs, Min, Rint],
        &[Select, Lt, Le, Eq, Ne, Not, Neg],
    ];
    for seed in crate::seeds(500) {
        let mut rng = Rng::with_seed(seed);
        let (ops, scalars) = match rng.usize(..8) {
            theme @ 0..6 => (integer_themes[theme], [0; 2].map(|_| SCALARS[rng.usize(1..5)])),
            theme => (float_themes[theme - 6], [Type::F32, Type::F64]),
        };
        let lanes = if rng.u32(..4) == 0 { 4 } else { 1 };
        let f = Function::new("test", Signature::default());
        let mut graph = Graph { rng, f, lanes, written: Vec::new(), simplified: Vec::new() };
        (0..60).for_each(|_| graph.add_node(ops, scalars));
    }
}

/// A value as a prefix expression, in which `x`, `y` and `z` are arguments.
fn text(f: &Function, value: Value) -> String {
    let node = &f[value];
    match node.op {
        Op::Argument => ["x", "y", "z"].get(node.imm as usize).map_or(value.to_string(), |name| name.to_string()),
        Op::Const => f.display(value).to_string(),
        op => node.args().iter().fold(op.to_string(), |all, &arg| format!("{all} {}", text(f, arg))),
    }
}

/// The inverse of [`text`]. `Op:type` gives a conversion's operand type.
fn parse<'a>(f: &mut Function, ty: Type, data: Type, words: &mut impl Iterator<Item = &'a str>) -> Value {
    let word = words.next().unwrap();
    if let Some(index) = "xyz".find(word) {
        return f.make(Node::new(Op::Argument, ty, &[], index as i64));
    }
    if let Ok(number) = word.parse::<f64>() {
        return if ty.is_float() { f.float(ty, number) } else { f.int(ty, number as i64) };
    }
    let (name, source) = word.split_once(':').map_or((word, None), |(name, source)| (name, Some(source)));
    let op = Op::ALL.iter().copied().find(|op| op.name() == name).unwrap();
    let source = source.and_then(|source| Type::ALL.iter().copied().find(|ty| ty.to_string() == source));
    let operand_type = |slot| match op {
        Op::Select if slot == 0 => Type::BOOL,
        _ => source.unwrap_or(if op.is_compare() { data } else { ty }),
    };
    let args: Vec<Value> = (0..op.arity()).map(|slot| parse(f, operand_type(slot), data, words)).collect();
    f.pure(op, ty, &args)
}

#[test]
fn canonical_forms() {
    let (int, float, bool) = ((Type::I32, Type::I32), (Type::F32, Type::F32), (Type::BOOL, Type::I32));
    let vector = (Type::vector(Type::I32, 8), Type::I32);
    for ((ty, data), written, canonical) in [
        (int, "Mul 5 x", "Mul x 5"),
        (int, "Sub Add x 7 3", "Add x 4"),
        (int, "Div x 8", "Div x 8"),
        (int, "Sub Add x 5 Add x 2", "3"),
        (int, "Sub Add x y Add z x", "Sub y z"),
        (int, "Shl Shl x 33 2", "Shl x 3"),
        (int, "Or Shr x 27 Shl x 5", "Rotl x 5"),
        (int, "And SExt:i8 x 255", "ZExt x"),
        (int, "SExt:i8 Trunc:i32 SExt:i8 x", "SExt x"),
        (int, "Select Not Lt x y x y", "Max x y"),
        (int, "Select LtU x y x y", "MinU x y"),
        (int, "Select Lt x 0 Neg x x", "Abs x"),
        (int, "Select Le 128 x 127 x", "Min x 127"),
        (int, "Select Lt x -128 -128 Select Lt 127 x 127 x", "Max Min x 127 -128"),
        (int, "Select Lt x 0 Select Lt y 0 z 5 5", "Select And Lt x 0 Lt y 0 z 5"),
        (int, "Select Eq x y 1 0", "ZExt Eq x y"),
        (bool, "Not Lt x y", "Le y x"),
        (bool, "Or And z Lt x y And z Le y x", "z"),
        (bool, "Or Eq x y Ne x y", "true"),
        (bool, "LtU And x 15 16", "true"),
        (float, "Select Lt y x x y", "Greater x y"),
        (float, "Select Le x y x y", "Select Le x y x y"),
        (float, "Add x 0", "Add x 0.0"),
        (float, "Div x 4", "Mul x 0.25"),
        (float, "Div x 3", "Div x 3.0"),
        (float, "FloatCast:f64 Sqrt FloatCast:f32 x", "Sqrt x"),
        (vector, "Add Add x 1 Mul 2 3", "Add x Splat 7"),
        (vector, "Concat:v<i32,128> Resize:v<i32,256> x High:v<i32,256> x", "x"),
        (vector, "High:v<i32,512> Splat:i32 x", "Splat x"),
        (vector, "Bitcast:v<i8,256> Bitcast:v<i32,256> x", "x"),
    ] {
        let mut f = Function::new("test", Signature::default());
        let value = parse(&mut f, ty, data, &mut written.split(' '));
        assert_eq!(text(&f, value), canonical, "{written}");
    }
}
