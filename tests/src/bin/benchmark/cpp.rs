//! The same loops as C++, and the program that times them beside ours.
//!
//! The peers get no bounds checks, no saturating casts and undefined signed overflow: the faster reading of the source.

use crate::suite::{Kernel, Suite};
use crate::{OURS, Result, output};
use adlc_arch::Cpu;
use adlc_ir::Prim;
use std::process::Command;

const FLAGS: [&str; 6] =
    ["-O3", "-std=c++17", "-w", "-mprefer-vector-width=512", "-ffp-contract=off", "-fno-math-errno"];

/// Returns a line for each call and compiler: the data's file, the compiler, the nanoseconds and the checksum.
pub fn time(suite: &Suite, compilers: &[(&str, &str)], linker: &str, cpu: Cpu) -> Result<String> {
    let folder = suite.folder.path();
    let mut link = Command::new(linker);
    link.current_dir(folder).args(["-O1", "-std=c++17", "timer.cpp", "vloop.o", "-o", "timer"]);
    for (name, command) in compilers {
        std::fs::write(folder.join(format!("{name}.cpp")), translation(suite, name))?;
        output(Command::new(command).current_dir(folder).args(FLAGS).args([
            format!("-march={cpu}"),
            "-c".into(),
            format!("{name}.cpp"),
        ]))?;
        link.arg(format!("{name}.o"));
    }
    std::fs::write(folder.join("timer.cpp"), timer(suite, compilers))?;
    output(&mut link)?;
    output(Command::new(folder.join("timer")).current_dir(folder))
}

fn type_name(prim: Prim) -> &'static str {
    match prim {
        Prim::Bool => "bool",
        Prim::I8 => "signed char",
        Prim::U16 => "char16_t",
        _ => adlc_java::type_name(prim),
    }
}

fn prototype(kernel: &Kernel, prefix: &str) -> String {
    let params = kernel.signature.params.iter().enumerate().map(|(at, param)| match param.is_array {
        true => format!("{} *data{at}, int length{at}", type_name(param.prim)),
        false => format!("{} value{at}", type_name(param.prim)),
    });
    let result = kernel.signature.result.map(|prim| format!("{} *result", type_name(prim)));
    format!("extern \"C\" int {prefix}_{}({})", kernel.name, params.chain(result).collect::<Vec<_>>().join(", "))
}

/// Java's text is nearly C++ already, given the definitions of `java.hpp`.
fn translation(suite: &Suite, peer: &str) -> String {
    let members = suite.source.split_once(&format!("class {} {{", suite.class)).map_or("", |(_, members)| members);
    let mut members =
        members.replace(">>>", ">> ZeroFill() >>").replace("static final", "constexpr").replace("static ", "INLINED ");
    for prim in Prim::ALL.map(adlc_java::type_name) {
        members = members.replace(&format!("{prim}[]"), &format!("Array<{prim}>"));
    }
    // C++ has no `2f`.
    let mut text = String::from(include_str!("java.hpp")) + "namespace {\n";
    for word in members.split_inclusive(|next: char| !next.is_alphanumeric() && next != '.' && next != '_') {
        let digits = word.len() - word.trim_start_matches(|next: char| next.is_ascii_digit()).len();
        let is_whole_float = digits > 0 && word[digits..].starts_with('f') && !text.ends_with("e-");
        text += &if is_whole_float { word.replacen('f', ".f", 1) } else { word.into() };
    }
    text += "\n#undef char\n";
    for kernel in &suite.kernels {
        let params = kernel.signature.params.iter().enumerate();
        let args = params
            .map(|(at, param)| if param.is_array { format!("{{data{at}, length{at}}}") } else { format!("value{at}") });
        let (args, store) = (args.collect::<Vec<_>>().join(", "), kernel.signature.result.map_or("", |_| "*result = "));
        text += &format!("{} {{ {store}{}({args}); return 0; }}\n", prototype(kernel, peer), kernel.name);
    }
    text
}

fn timer(suite: &Suite, compilers: &[(&str, &str)]) -> String {
    let builds: Vec<(&str, &str)> =
        [(OURS, &*suite.class)].into_iter().chain(compilers.iter().map(|&(name, _)| (name, name))).collect();
    let mut text = String::from(include_str!("timer.hpp"));
    for kernel in &suite.kernels {
        text.extend(builds.iter().map(|(_, prefix)| prototype(kernel, prefix) + ";\n"));
    }
    text += "int main() {\n";
    for (kernel, call) in suite.calls() {
        let entries: String =
            builds.iter().map(|(name, prefix)| format!("{{\"{name}\", {prefix}_{}}}, ", kernel.name)).collect();
        text += &format!("race(\"{}\", {}_{}, {{{entries}}});\n", call.file, suite.class, kernel.name);
    }
    text + "}\n"
}
