//! Asking for memory before it is needed. It pays where reads are scattered, but known in advance.

const CACHE_LINE: usize = 64;
/// The processor's own prefetcher takes over in a longer run.
const MAX_BYTES: usize = 512;

#[inline(always)]
pub fn prefetch<T>(values: &[T]) {
    let bytes = size_of_val(values).min(MAX_BYTES);
    let start = values.as_ptr().cast::<i8>();
    let mut offset = 0;
    while offset < bytes {
        prefetch_line(start.wrapping_add(offset));
        offset += CACHE_LINE;
    }
    prefetch_line(start.wrapping_add(bytes.saturating_sub(1)));
}

/// Only its first cache line.
#[inline(always)]
pub fn prefetch_one<T>(value: &T) {
    prefetch_line(std::ptr::from_ref(value).cast());
}

#[inline(always)]
fn prefetch_line(_address: *const i8) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch is a hint that never faults, and every x86-64 has it.
    unsafe {
        std::arch::x86_64::_mm_prefetch(_address, std::arch::x86_64::_MM_HINT_T0);
    }
}
