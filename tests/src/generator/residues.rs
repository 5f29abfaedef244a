//! Sums and hashes modulo a constant, some of which overflow or go negative.

use super::{Generator, INTEGERS};
use adlc_ir::Prim::{I32, I64};
use adlc_java::type_name;

impl Generator {
    pub(super) fn residues(&mut self) -> String {
        let modulus = self.pick(&["2", "97", "255", "65521", "1000003", "1000000007", "2147483647"]);
        let (prim, mut last, mut code) = (self.pick(&[I32, I64]), None::<String>, String::new());
        for _ in 0..self.pick(&[1, 1, 2, 2, 3]) {
            let first = if self.one_in(6) { self.invariant(prim) } else { self.pick(&["0", "1"]).into() };
            let (residue, element) = (self.carry("residue", prim, first), self.type_among(&INTEGERS));
            let term = match last.replace(residue.clone()).filter(|_| !self.one_in(3)) {
                Some(other) => other,
                None if self.one_in(3) => self.load(element),
                None => format!(
                    "({} & {})",
                    self.load(element),
                    self.pick(&[15, 255, 65535, (1 << 23) - 1, 1 << 23, i32::MAX])
                ),
            };
            let scale = self.pick(&["", "", "", " * 1L", " * 10", " * 31", " * 131L", " * 4000000007L"]);
            let update = format!("{residue} = ({}) (({residue}{scale} + {term}) % {modulus});\n", type_name(prim));
            code = if self.one_in(3) { update + &code } else { code + &update };
        }
        code
    }
}
