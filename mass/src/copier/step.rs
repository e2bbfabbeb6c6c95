//! The ways in which the values of a column are copied.

/// Runs `$body` with `$size` as a constant for the usual sizes, so that its copies are inlined.
macro_rules! by_size {
    ($size:ident, $body:expr) => {
        by_size!($size, $body, 4 8 12 16)
    };
    ($size:ident, $body:expr, $($usual:literal)*) => {
        match $size {
            0 => {}
            $($usual => {
                let $size = $usual;
                $body
            })*
            _ => $body,
        }
    };
}

/// Copies one value. For the usual sizes this is several times quicker than a call to `memcpy`.
///
/// # Safety
/// As [`std::ptr::copy_nonoverlapping`].
#[inline(always)]
pub(crate) unsafe fn copy_value(from: *const u8, to: *mut u8, size: usize) {
    #[inline(always)]
    unsafe fn both_ends<const N: usize>(from: *const u8, to: *mut u8, size: usize) {
        // SAFETY: `N <= size`, so both pieces lie within the value.
        unsafe {
            to.copy_from_nonoverlapping(from, N);
            to.add(size - N).copy_from_nonoverlapping(from.add(size - N), N);
        }
    }
    // SAFETY: each arm copies exactly the `size` bytes that both pointers are valid for.
    unsafe {
        match size {
            8..=16 => both_ends::<8>(from, to, size),
            4..=7 => both_ends::<4>(from, to, size),
            17..=32 => both_ends::<16>(from, to, size),
            _ => to.copy_from_nonoverlapping(from, size),
        }
    }
}

/// One copy, of values that have `size` bytes each.
#[derive(Clone, Copy)]
pub(crate) enum CopyStep {
    Bytes {
        from: *const u8,
        to: *mut u8,
        len: usize,
    },
    /// Some rows of a column, to consecutive places.
    Gather {
        from: *const u8,
        to: *mut u8,
        size: usize,
    },
    /// Within one column, each filler to its hole.
    Fill {
        start: *mut u8,
        size: usize,
    },
}

// SAFETY: a step only holds its pointers, and they lead to plain bytes. They are followed in an
// `unsafe` call alone, whose caller keeps other threads off that memory.
unsafe impl Send for CopyStep {}
// SAFETY: likewise.
unsafe impl Sync for CopyStep {}

impl CopyStep {
    /// A `Gather` takes the rows, and a `Fill` the pairs of a hole and its filler.
    ///
    /// # Safety
    /// Every place that it names exists, none is copied onto itself, and nothing else uses them.
    #[inline(always)]
    pub unsafe fn make(self, rows: &[u32], holes: &[(u32, u32)]) {
        // SAFETY: each copy is between two of those places.
        unsafe {
            match self {
                Self::Bytes { from, to, len } => copy_value(from, to, len),
                Self::Gather { from, to, size } => by_size!(
                    size,
                    for (nth, &row) in rows.iter().enumerate() {
                        copy_value(from.add(row as usize * size), to.add(nth * size), size);
                    }
                ),
                Self::Fill { start, size } => by_size!(
                    size,
                    for &(hole, filler) in holes {
                        let [hole, filler] = [hole, filler].map(|row| row as usize * size);
                        copy_value(start.add(filler), start.add(hole), size);
                    }
                ),
            }
        }
    }
}
