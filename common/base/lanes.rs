//! Helpers for arrays that should compile to vector registers.

/// Marks the end of a loop's work on whole vectors.
///
/// The compiler shapes a loop by what is done with its result. Summing across lanes or picking
/// them apart makes it split the vectors, while a plain store keeps them whole.
#[inline(always)]
pub fn whole<T>(vectors: T) -> T {
    std::hint::black_box(vectors)
}

/// Unlike `min`, which must handle NaN, this is one instruction.
#[inline(always)]
pub fn smaller<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

#[inline(always)]
pub fn larger<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}
