//! Advice to the system about large allocations. Only Linux takes it.
//!
//! With 4 KiB pages, a world of a million entities spends most of its spawning in page faults, and
//! most of a random look-up in the page tables.
#![allow(unsafe_code)]

pub(crate) const HUGE_PAGE: usize = 2 << 20;

/// Asks for huge pages in the parts of the range that can hold whole ones.
pub(crate) fn prefer_huge(start: *mut u8, bytes: usize) {
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let bytes = bytes.saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    #[cfg(all(target_os = "linux", not(miri)))]
    if bytes > 0 {
        // SAFETY: this advice changes no contents, and failing is harmless.
        unsafe { libc::madvise(start.wrapping_add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
    let _ = bytes;
}

/// Makes room for `more` items that are about to be written.
#[inline(always)]
pub(crate) fn reserve<T>(list: &mut Vec<T>, more: usize) {
    #[cold]
    fn grow<T>(list: &mut Vec<T>, more: usize) {
        // The count may come from an iterator's hint, which may be absurd.
        if list.try_reserve(more).is_ok() {
            prefer_huge(list.as_mut_ptr().cast(), list.capacity() * size_of::<T>());
        }
    }
    if more > list.capacity() - list.len() {
        grow(list, more);
    }
}

/// Gives the memory of a range back to the system, while its addresses stay ours.
///
/// # Safety
/// The range lies in one allocation, whose contents there nobody needs.
pub(crate) unsafe fn discard(start: *mut u8, bytes: usize) {
    #[cfg(all(target_os = "linux", not(miri)))]
    // SAFETY: only whole pages of the range lose their contents, which nobody needs.
    unsafe {
        // The system would round up, into bytes that are not ours. It refuses a start inside a page.
        let page = usize::try_from(libc::sysconf(libc::_SC_PAGESIZE)).unwrap_or(usize::MAX);
        libc::madvise(start.cast(), bytes / page * page, libc::MADV_DONTNEED);
    }
    let _ = (start, bytes);
}

/// Has the C library return what has been freed. It would keep the room of many small values.
pub(crate) fn trim_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu", not(miri)))]
    {
        unsafe extern "C" {
            safe fn malloc_trim(pad: usize) -> i32;
        }
        malloc_trim(0);
    }
}
