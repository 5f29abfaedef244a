//! Which of the built-in tunings describes this host.

use std::sync::OnceLock;

/// The name of the host's tuning. Asking the CPU is slow in a virtual machine, so it is done once.
pub(crate) fn of_host() -> &'static str {
    static NAME: OnceLock<&str> = OnceLock::new();
    NAME.get_or_init(detect)
}

#[cfg(target_arch = "x86_64")]
fn detect() -> &'static str {
    use std::arch::x86_64::__cpuid;
    let vendor = __cpuid(0);
    let vendor = [vendor.ebx, vendor.edx, vendor.ecx].map(u32::to_le_bytes);
    let has_vnni = is_x86_feature_detected!("avxvnni");
    of_core(vendor.as_flattened(), __cpuid(1).eax, has_vnni, is_x86_feature_detected!("avx512f"))
}

#[cfg(not(target_arch = "x86_64"))]
fn detect() -> &'static str {
    of_core(b"", 0, false, false)
}

/// Features tell the generations of a family apart without a list of models: Zen 4 is the part of family 0x19 with
/// AVX-512, and Intel's cores have AVX-VNNI from Golden Cove on.
fn of_core(vendor: &[u8], signature: u32, has_avx_vnni: bool, has_avx512: bool) -> &'static str {
    let base = signature >> 8 & 0xf;
    let family = if base == 0xf { base + (signature >> 20 & 0xff) } else { base };
    match (vendor, family) {
        (b"AuthenticAMD", 0x1a..) => "zen5",
        (b"AuthenticAMD", 0x19) if has_avx512 => "zen4",
        (b"AuthenticAMD", 0x19) => "zen3",
        (b"GenuineIntel", _) if has_avx_vnni => "golden_cove",
        _ => "generic",
    }
}

#[cfg(test)]
mod tests {
    use super::of_core;
    use crate::{Cpu, Level, Target};

    #[test]
    fn each_core_gets_a_tuning_that_exists() {
        for (vendor, signature, vnni, avx512, expected) in [
            (b"AuthenticAMD", 0xb00f21, true, true, "zen5"),
            (b"AuthenticAMD", 0xa10f11, false, true, "zen4"),
            (b"AuthenticAMD", 0xa00f11, false, false, "zen3"),
            (b"AuthenticAMD", 0x830f10, false, false, "generic"),
            (b"GenuineIntel", 0x806f8, true, true, "golden_cove"),
            (b"GenuineIntel", 0x50654, false, true, "generic"),
            (b"CentaurHauls", 0xb00f21, true, true, "generic"),
        ] {
            assert_eq!(of_core(vendor, signature, vnni, avx512), expected);
            assert_eq!(Target::new(Cpu::at(Level::V2)).with_tuning(expected).unwrap().pipeline().name, expected);
        }
    }
}
