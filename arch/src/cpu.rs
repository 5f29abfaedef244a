//! CPU levels and features, and what this host has.

use std::fmt;
use std::str::FromStr;

use iced_x86::CpuidFeature as Feature;

/// A level of the x86-64 psABI. The description proves its coverage at each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// SSE4.2 and POPCNT.
    V2,
    /// AVX2, FMA and BMI2.
    V3,
    /// AVX-512 F, BW, CD, DQ and VL.
    V4,
}

impl Level {
    /// Every level, lowest first.
    pub const ALL: [Level; 3] = [Level::V2, Level::V3, Level::V4];

    /// Its name on a command line.
    pub const fn name(self) -> &'static str {
        match self {
            Level::V2 => "x86-64-v2",
            Level::V3 => "x86-64-v3",
            Level::V4 => "x86-64-v4",
        }
    }
}

struct Known {
    feature: Feature,
    name: &'static str,
    /// The lowest level at which it is used. A CPU with part of a level uses none of that level's features.
    level: Level,
    /// Whether every CPU of that level has it.
    required: bool,
    on_host: fn() -> bool,
}

macro_rules! known {
    ($($level:ident $required:literal: $($feature:ident $probe:tt),*;)*) => {
        &[$($(Known {
            feature: Feature::$feature,
            name: stringify!($feature),
            level: Level::$level,
            required: $required,
            #[cfg(target_arch = "x86_64")]
            on_host: || std::arch::is_x86_feature_detected!($probe),
            #[cfg(not(target_arch = "x86_64"))]
            on_host: || false,
        },)*)*]
    };
}

static KNOWN: &[Known] = known! {
    V2 true: CMOV "sse2", SSE "sse", SSE2 "sse2", SSE3 "sse3", SSSE3 "ssse3", SSE4_1 "sse4.1", SSE4_2 "sse4.2",
        POPCNT "popcnt";
    V2 false: ADX "adx", AES "aes", GFNI "gfni", PCLMULQDQ "pclmulqdq", SHA "sha", SSE4A "sse4a";
    V3 true: AVX "avx", AVX2 "avx2", BMI1 "bmi1", BMI2 "bmi2", F16C "f16c", FMA "fma", LZCNT "lzcnt", MOVBE "movbe";
    V3 false: AVX_IFMA "avxifma", AVX_NE_CONVERT "avxneconvert", AVX_VNNI "avxvnni", AVX_VNNI_INT8 "avxvnniint8",
        AVX_VNNI_INT16 "avxvnniint16", SHA512 "sha512", SM3 "sm3", SM4 "sm4", VAES "vaes", VPCLMULQDQ "vpclmulqdq";
    V4 true: AVX512F "avx512f", AVX512BW "avx512bw", AVX512CD "avx512cd", AVX512DQ "avx512dq", AVX512VL "avx512vl";
    V4 false: AVX512_BF16 "avx512bf16", AVX512_BITALG "avx512bitalg", AVX512_FP16 "avx512fp16",
        AVX512_IFMA "avx512ifma", AVX512_VBMI "avx512vbmi", AVX512_VBMI2 "avx512vbmi2", AVX512_VNNI "avx512vnni",
        AVX512_VP2INTERSECT "avx512vp2intersect", AVX512_VPOPCNTDQ "avx512vpopcntdq";
};

/// A bit for each row of [`KNOWN`] that passes the test.
fn bits_where(test: impl Fn(&Known) -> bool) -> u64 {
    KNOWN.iter().enumerate().filter(|(_, known)| test(known)).fold(0, |bits, (row, _)| bits | 1 << row)
}

fn names_of(bits: u64) -> impl Iterator<Item = &'static str> {
    KNOWN.iter().enumerate().filter(move |(row, _)| bits >> row & 1 != 0).map(|(_, known)| known.name)
}

fn host_bits() -> u64 {
    bits_where(|known| (known.on_host)())
}

/// The instructions that code may use: a level, and any further features.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cpu {
    level: Level,
    features: u64,
    native: bool,
}

impl Cpu {
    /// The names that [`str::parse`] accepts.
    pub const NAMES: [&'static str; 4] = ["native", Level::V2.name(), Level::V3.name(), Level::V4.name()];

    /// A level with nothing further.
    pub fn at(level: Level) -> Cpu {
        Cpu { level, features: bits_where(|known| known.required && known.level <= level), native: false }
    }

    /// This host's highest level, with the further features that the host has.
    pub fn native() -> Result<Cpu, CpuError> {
        Cpu::at(Level::V2).check_host()?;
        let host = host_bits();
        let reached = Level::ALL.into_iter().rfind(|&level| Cpu::at(level).features & !host == 0);
        let level = reached.unwrap_or(Level::V2);
        Ok(Cpu { level, features: host & bits_where(|known| known.level <= level), native: true })
    }

    /// Each level that this host can run, lowest first, and then the host itself.
    pub fn all_on_host() -> Vec<Cpu> {
        let levels = Level::ALL.into_iter().map(Cpu::at).filter(|cpu| cpu.check_host().is_ok());
        levels.chain(Cpu::native()).collect()
    }

    /// The same with one more feature, named as in a description, such as `AVX512_VBMI2`.
    pub fn with(self, feature: &str) -> Result<Cpu, CpuError> {
        match bits_where(|known| known.name == feature && known.level <= self.level) {
            0 => Err(CpuError::UnknownFeature { feature: feature.into(), level: self.level }),
            bit => Ok(Cpu { features: self.features | bit, ..self }),
        }
    }

    /// The same with every feature that may be added to its level.
    pub fn with_all(self) -> Cpu {
        Cpu { features: bits_where(|known| known.level <= self.level), ..self }
    }

    /// Its level.
    pub fn level(self) -> Level {
        self.level
    }

    /// Whether it was detected, not named.
    pub fn is_native(self) -> bool {
        self.native
    }

    /// Whether it has a feature, named as in a description.
    pub fn has(self, feature: &str) -> bool {
        self.features().any(|name| name == feature)
    }

    /// The names of its features.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        names_of(self.features)
    }

    pub(crate) fn runs(self, feature: Feature) -> bool {
        use Feature::{INTEL186, INTEL286, INTEL386, INTEL486, INTEL8086, MULTIBYTENOP, X64};
        matches!(feature, INTEL8086 | INTEL186 | INTEL286 | INTEL386 | INTEL486 | X64 | MULTIBYTENOP)
            || self.features & bits_where(|known| known.feature == feature) != 0
    }

    /// Fails unless this host can run code for this CPU.
    pub fn check_host(self) -> Result<(), CpuError> {
        if !cfg!(target_arch = "x86_64") {
            return Err(CpuError::ForeignHost(std::env::consts::ARCH));
        }
        match self.features & !host_bits() {
            0 => Ok(()),
            missing => Err(CpuError::Missing { level: self.level, features: names_of(missing).collect() }),
        }
    }
}

impl FromStr for Cpu {
    type Err = CpuError;

    fn from_str(name: &str) -> Result<Cpu, CpuError> {
        match Level::ALL.into_iter().find(|level| level.name() == name) {
            Some(level) => Ok(Cpu::at(level)),
            None if name == "native" => Cpu::native(),
            None => Err(CpuError::UnknownLevel(name.into())),
        }
    }
}

impl fmt::Display for Cpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.native {
            return out.write_str("native");
        }
        out.write_str(self.level.name())?;
        names_of(self.features & !Cpu::at(self.level).features).try_for_each(|name| write!(out, "+{name}"))
    }
}

impl fmt::Debug for Cpu {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

/// Why a CPU cannot be chosen, or its code cannot run here.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CpuError {
    /// No level has this name.
    #[error("unknown CPU level `{0}`; the levels are {names}", names = Cpu::NAMES.join(", "))]
    UnknownLevel(String),
    /// No feature of this name goes with the level.
    #[error("`{feature}` is not a feature that can be added to {}", level.name())]
    UnknownFeature {
        /// The name asked for.
        feature: String,
        /// The level that it was to be added to.
        level: Level,
    },
    /// The description has no pipeline model of this name.
    #[error("unknown tuning `{name}`; the tunings are {}", known.join(", "))]
    UnknownTuning {
        /// The name asked for.
        name: String,
        /// The names that there are.
        known: Vec<&'static str>,
    },
    /// The host has another architecture.
    #[error("this host is {0}, not x86-64; it can only compile for a named level such as x86-64-v3")]
    ForeignHost(&'static str),
    /// The host lacks some features.
    #[error("this CPU lacks {}, which code for {} needs", features.join(", "), level.name())]
    Missing {
        /// The level of the code.
        level: Level,
        /// What the host lacks.
        features: Vec<&'static str>,
    },
}
