//! Compiling a loop once for each level of vector instructions, and choosing one at run time.
//!
//! Rust neither fuses nor reorders floating-point operations, so every level gives the same bits.
#![allow(unsafe_code)]

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

use crate::Error;

/// The vector instructions that processors' loops use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Simd {
    /// Whatever the program was compiled for.
    Baseline = 1,
    /// 256-bit vectors on x86-64.
    Avx2,
    /// 512-bit vectors on x86-64.
    Avx512,
}

static CHOSEN: AtomicU8 = AtomicU8::new(0);

impl Simd {
    /// The best level that the CPU has, or at most the one that the environment variable
    /// `MASS_SIMD` names: `baseline`, `avx2` or `avx512`. It is chosen once.
    #[inline(always)]
    pub fn current() -> Self {
        #[cold]
        fn choose() -> Simd {
            let chosen = Simd::limit().unwrap_or(Simd::Baseline).min(Simd::supported());
            CHOSEN.store(chosen as u8, Relaxed);
            chosen
        }
        match CHOSEN.load(Relaxed) {
            1 => Self::Baseline,
            2 => Self::Avx2,
            3 => Self::Avx512,
            _ => choose(),
        }
    }

    pub(crate) fn limit() -> Result<Self, Error> {
        let value = std::env::var_os("MASS_SIMD").unwrap_or_default();
        match value.to_string_lossy().trim().to_ascii_lowercase().as_str() {
            "baseline" => Ok(Self::Baseline),
            "avx2" => Ok(Self::Avx2),
            "avx512" | "" => Ok(Self::Avx512),
            other => Err(Error::InvalidSetting {
                message: format!(
                    "`MASS_SIMD` is {other:?}; set it to baseline, avx2 or avx512, or unset it"
                ),
            }),
        }
    }

    fn supported() -> Self {
        #[cfg(target_arch = "x86_64")]
        {
            use std::is_x86_feature_detected as has;
            if has!("avx2") && has!("bmi1") && has!("bmi2") && has!("lzcnt") && has!("popcnt") {
                let wide =
                    has!("avx512f") && has!("avx512vl") && has!("avx512bw") && has!("avx512dq");
                return if wide { Self::Avx512 } else { Self::Avx2 };
            }
        }
        Self::Baseline
    }
}

impl fmt::Display for Simd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Baseline => "baseline",
            Self::Avx2 => "avx2",
            Self::Avx512 => "avx512",
        })
    }
}

/// Runs `work` at the current level. Only what is inlined into it gets the wider instructions, so
/// it should be marked `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorised(work: impl FnOnce()) {
    #[cfg(target_arch = "x86_64")]
    {
        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
        fn avx2(work: impl FnOnce()) {
            work();
        }

        #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,avx512f,avx512vl,avx512bw,avx512dq")]
        fn avx512(work: impl FnOnce()) {
            work();
        }

        #[inline(never)]
        fn baseline(work: impl FnOnce()) {
            work();
        }

        match Simd::current() {
            // SAFETY: a level is only chosen when the CPU has all its features.
            Simd::Avx512 => unsafe { avx512(work) },
            // SAFETY: as above.
            Simd::Avx2 => unsafe { avx2(work) },
            Simd::Baseline => baseline(work),
        }
    }
    #[cfg(not(target_arch = "x86_64"))]
    work();
}
