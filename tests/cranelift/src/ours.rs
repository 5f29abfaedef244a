//! adlc gets the checked scalar loop, and adds the guards, the vector loops and the tail itself.

use adlc_codegen::{Compiler, Entry, Executable, Options, Target};
use adlc_ir::{Builder, Op, Parameter, Prim, Signature, Type, Value};

use crate::body::{Arithmetic, Body};
use crate::{Engine, LENGTH};

pub struct Adlc(Compiler);

impl Engine for Adlc {
    const NAME: &str = "adlc";

    fn new() -> Self {
        Adlc(Compiler::new(Target::native().expect("this host is x86-64")))
    }

    fn compile_and_call(&mut self, body: &Body, a: &[i32; LENGTH], b: &[i32; LENGTH], c: &mut [i32; LENGTH]) {
        let params = ["a", "b", "c"].map(|name| Parameter { name: name.into(), prim: Prim::I32, is_array: true });
        let mut builder = Builder::new("kernel", Signature { params: params.into(), result: None });
        let [left, right, out] = [0, 1, 2].map(|index| builder.array(index));
        let [zero, one] = [0, 1].map(|value| builder.int(Type::I32, value));
        let counter = builder.declare(zero);
        let (exit, repeat) = (builder.begin_block(), builder.begin_loop());
        let i = builder.get(counter);
        let more = builder.binary(Op::Lt, i, out.length);
        builder.jump_unless(more, exit);
        let (x, y) = (builder.load(left, i), builder.load(right, i));
        let result = body.build(&mut builder, x, y);
        builder.store(out, i, result);
        let next = builder.binary(Op::Add, i, one);
        builder.set(counter, next);
        builder.jump(repeat);
        builder.end();
        builder.end();
        builder.ret(None);

        let options = Options { entry: Entry::Packed, ..Options::default() };
        let compiled = self.0.compile(builder.finish().expect("it is valid"), &options).expect("it compiles");
        let words = [a.as_ptr(), b.as_ptr(), c.as_mut_ptr()].map(|start| [start as u64, LENGTH as u64]);
        // SAFETY: the words are three arrays with their true lengths, and only the last is written.
        unsafe { Executable::load(&compiled).expect("it loads").call(words.as_flattened()) }.expect("it is in bounds");
    }
}

impl Arithmetic for Builder {
    type Value = Value;

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Add, a, b)
    }

    fn xor(&mut self, a: Value, b: Value) -> Value {
        self.binary(Op::Xor, a, b)
    }

    fn times(&mut self, a: Value, factor: i32) -> Value {
        let factor = self.int(Type::I32, factor.into());
        self.binary(Op::Mul, a, factor)
    }

    fn shift_right(&mut self, a: Value, count: i32) -> Value {
        let count = self.int(Type::I32, count.into());
        self.binary(Op::Sar, a, count)
    }
}
