//! The loops under HotSpot's optimising compiler, C2.

use crate::suite::Suite;
use crate::{Result, output};
use adlc_arch::{Cpu, Level};
use adlc_java::type_name;
use std::process::Command;

/// Returns lines as [`crate::cpp::time`] does.
pub fn time(suite: &Suite, java: &str, cpu: Cpu) -> Result<String> {
    let (class, mut races) = (&suite.class, String::new());
    for kernel in &suite.kernels {
        let (mut reads, mut names, mut arrays) = (String::new(), Vec::new(), String::new());
        for (at, param) in kernel.signature.params.iter().enumerate() {
            let ty = format!("{}{}", type_name(param.prim), if param.is_array { "[]" } else { "" });
            reads += &format!("{ty} p{at} = ({ty}) take(words, {ty}.class); ");
            arrays += &if param.is_array { format!(", p{at}") } else { String::new() };
            names.push(format!("p{at}"));
        }
        let call = format!("{class}.{}({})", kernel.name, names.join(", "));
        let first = if kernel.signature.result.is_some() {
            format!("Object result = {call}")
        } else {
            format!("Object result = 0; {call}")
        };
        races += &format!(
            "if (file.startsWith(\"{class}_{}-\")) {{ {reads}{first};\n\
             race(file, checksum(result{arrays}), calls -> {{ for (int call = 0; call < calls; call++) {call}; }}); }}\n",
            kernel.name
        );
    }
    let text = include_str!("Timer.java").replace("// The races go here.", &races)
        + &suite.source.replace("public class", "class");
    std::fs::write(suite.folder.path().join("Timer.java"), text)?;

    let mut command = Command::new(java);
    command.current_dir(suite.folder.path()).args(["-XX:+UseSerialGC", "-XX:CompileCommand=quiet"]);
    for kernel in &suite.kernels {
        command.args(["dontinline", "BackgroundCompilation"].map(|option| {
            format!(
                "-XX:CompileCommand={option},{class}::{}{}",
                kernel.name,
                if option == "dontinline" { "" } else { ",false" }
            )
        }));
    }
    command.args(match cpu.level() {
        Level::V2 => Some("-XX:UseAVX=0"),
        Level::V3 => Some("-XX:UseAVX=2"),
        Level::V4 => None,
    });
    // One JVM for each length, since C2 shapes a loop by the trip counts that it has seen.
    let mut lengths: Vec<usize> = suite.calls().map(|(_, call)| call.length).collect();
    lengths.sort_unstable();
    lengths.dedup();
    let time_length = |length| {
        let files = suite.calls().filter(|(_, call)| call.length == length).map(|(_, call)| &call.file);
        output(
            Command::new(java).current_dir(suite.folder.path()).args(command.get_args()).arg("Timer.java").args(files),
        )
    };
    lengths.into_iter().map(time_length).collect()
}
