//! Cranelift has no vectoriser and nothing wider than 128 bits. It gets a vector loop and a scalar tail, ready made,
//! with no bounds checks and no overlap guard.

use adlc_codegen::CodePages;
use cranelift_codegen::Context;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AbiParam, InstBuilder, MemFlagsData, Type, Value, types};
use cranelift_codegen::isa::OwnedTargetIsa;
use cranelift_codegen::settings::{self, Configurable};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use crate::body::{Arithmetic, Body};
use crate::{Engine, LENGTH};

pub struct Cranelift {
    isa: OwnedTargetIsa,
    context: Context,
    frontend: FunctionBuilderContext,
}

impl Engine for Cranelift {
    const NAME: &str = "Cranelift";

    fn new() -> Self {
        let mut flags = settings::builder();
        flags.set("opt_level", "speed").expect("a known setting");
        flags.set("enable_verifier", "false").expect("a known setting");
        let isa = cranelift_native::builder().expect("a known host").finish(settings::Flags::new(flags));
        Cranelift {
            isa: isa.expect("valid settings"),
            context: Context::new(),
            frontend: FunctionBuilderContext::new(),
        }
    }

    fn compile_and_call(&mut self, body: &Body, a: &[i32; LENGTH], b: &[i32; LENGTH], c: &mut [i32; LENGTH]) {
        self.context.clear();
        self.context.func.signature.call_conv = self.isa.default_call_conv();
        self.context.func.signature.params.extend([AbiParam::new(types::I64); 4]);
        let mut builder = FunctionBuilder::new(&mut self.context.func, &mut self.frontend);
        let entry = builder.create_block();
        builder.append_block_params_for_function_params(entry);
        builder.switch_to_block(entry);
        let &[left, right, out, bytes] = builder.block_params(entry) else { unreachable!("it has four parameters") };
        let offset = builder.declare_var(types::I64);
        let zero = builder.ins().iconst(types::I64, 0);
        builder.def_var(offset, zero);
        for ty in [types::I32X4, types::I32] {
            let [test, repeat, exit] = [(); 3].map(|()| builder.create_block());
            builder.ins().jump(test, &[]);
            builder.switch_to_block(test);
            let (at, step) = (builder.use_var(offset), builder.ins().iconst(types::I64, i64::from(ty.bytes())));
            let next = builder.ins().iadd(at, step);
            let fits = builder.ins().icmp(IntCC::SignedLessThanOrEqual, next, bytes);
            builder.ins().brif(fits, repeat, &[], exit, &[]);
            builder.switch_to_block(repeat);
            let [x, y, to] = [left, right, out].map(|base| builder.ins().iadd(base, at));
            let [x, y] = [x, y].map(|address| builder.ins().load(ty, MemFlagsData::new(), address, 0));
            let result = body.build(&mut Lanes { builder: &mut builder, ty }, x, y);
            builder.ins().store(MemFlagsData::new(), result, to, 0);
            builder.def_var(offset, next);
            builder.ins().jump(test, &[]);
            builder.switch_to_block(exit);
        }
        builder.ins().return_(&[]);
        builder.seal_all_blocks();
        builder.finalize(self.isa.frontend_config());

        let code = self.context.compile(&*self.isa, &mut Default::default()).expect("it compiles");
        let pages = CodePages::map(code.code_buffer()).expect("it loads");
        // SAFETY: this is the function's signature, and it touches only that many bytes of each array.
        let kernel: extern "C" fn(*const i32, *const i32, *mut i32, usize) =
            unsafe { std::mem::transmute(pages.start()) };
        kernel(a.as_ptr(), b.as_ptr(), c.as_mut_ptr(), size_of_val(a));
    }
}

struct Lanes<'a, 'f> {
    builder: &'a mut FunctionBuilder<'f>,
    ty: Type,
}

impl Arithmetic for Lanes<'_, '_> {
    type Value = Value;

    fn add(&mut self, a: Value, b: Value) -> Value {
        self.builder.ins().iadd(a, b)
    }

    fn xor(&mut self, a: Value, b: Value) -> Value {
        self.builder.ins().bxor(a, b)
    }

    fn times(&mut self, a: Value, factor: i32) -> Value {
        let factor = self.builder.ins().iconst(types::I32, i64::from(factor));
        let factor = if self.ty.is_vector() { self.builder.ins().splat(self.ty, factor) } else { factor };
        self.builder.ins().imul(a, factor)
    }

    fn shift_right(&mut self, a: Value, count: i32) -> Value {
        let count = self.builder.ins().iconst(types::I32, i64::from(count));
        self.builder.ins().sshr(a, count)
    }
}
