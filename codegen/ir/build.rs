//! Writes the operator enum and the type table of `ir.ad`.

use std::fmt::Write;

fn main() {
    let path = "../../ad-files/ir.ad";
    println!("cargo::rerun-if-changed={path}");
    let text = std::fs::read_to_string(path).unwrap();
    let (mut variants, mut all, mut infos) = (String::new(), String::new(), String::new());
    for line in text.lines().filter_map(|line| line.strip_prefix("operator ")) {
        let line = line.split("//").next().unwrap();
        let name = line.split(['<', '(']).next().unwrap();
        let operands = line.split(['(', ')']).nth(1).unwrap();
        let arity = operands.split(',').filter(|operand| !operand.is_empty()).count();
        let flags = ["commutative;", "lanewise;", "reads;", "writes;", "constant;"].map(|flag| line.contains(flag));
        writeln!(variants, "#[doc = \"`{}`\"] {name},", line.trim()).unwrap();
        write!(all, "Op::{name},").unwrap();
        writeln!(infos, "({name:?}, {arity}, {flags:?}),").unwrap();
    }
    let code = format!(
        "/// An operator.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)] #[repr(u8)] pub enum Op {{ {variants} }}
        const INFO: &[(&str, usize, [bool; 5])] = &[{infos}];
        #[allow(missing_docs)] impl Op {{
            pub const ALL: &[Op] = &[{all}];
            pub const fn accepts(self, _: u16, _: &[u16]) -> bool {{ true }}
 pub const fn is_const_operand(self, _: usize) -> bool {{ false }}
 pub const fn id(self) -> u16 {{ self as u16 }}
            pub const fn name(self) -> &'static str {{ INFO[self as usize].0 }}
            pub const fn arity(self) -> usize {{ INFO[self as usize].1 }}
            pub const fn is_commutative(self) -> bool {{ INFO[self as usize].2[0] }}
            pub const fn is_lanewise(self) -> bool {{ INFO[self as usize].2[1] }}
            pub const fn reads(self) -> bool {{ INFO[self as usize].2[2] }}
            pub const fn writes(self) -> bool {{ INFO[self as usize].2[3] }}
            pub const fn is_constant(self) -> bool {{ INFO[self as usize].2[4] }}
        }}
        const DECLARED_TYPES: &[Type] = &{{
            let mut all = [Type::VOID; 64];
            let scalars = [Type::VOID, Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64, Type::F32, Type::F64];
            let mut n = 0;
            while n < 8 {{ all[n] = scalars[n]; n += 1; }}
            let mut lane = 2;
            while lane < 8 {{
                let mut bits = scalars[lane].bits() * 2;
                while bits <= 512 {{ all[n] = Type::vector(scalars[lane], bits / scalars[lane].bits()); n += 1; bits *= 2; }}
                lane += 1;
            }}
            let mut lanes = 2;
            while lanes <= 64 {{ all[n] = Type::mask(lanes); n += 1; lanes *= 2; }}
            assert!(n == 39);
            *all.first_chunk::<39>().unwrap()
        }};"
    );
    std::fs::write(std::path::Path::new(&std::env::var("OUT_DIR").unwrap()).join("ir.rs"), code).unwrap();
}
