//! A Rust program with two instances of one generic function.

/// Debian 12's Rust is older than `std::hint::black_box`.
fn black_box<T: Copy>(value: T) -> T {
    unsafe { std::ptr::read_volatile(&value) }
}

#[inline(never)]
fn spin<T: Copy + Into<u64>>(step: T, rounds: u64) -> u64 {
    let mut sum = 0u64;
    for _ in 0..rounds {
        sum = black_box(sum.wrapping_mul(31).wrapping_add(step.into()));
    }
    sum
}

fn main() {
    let rounds = std::env::args().nth(1).map_or(1, |text| text.parse().unwrap());
    black_box(spin(black_box(3u8), rounds));
    black_box(spin(black_box(5u32), rounds));
}
