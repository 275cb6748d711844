#[inline(always)]
fn step(value: u64) -> u64 {
    (value % 1000003).wrapping_mul(6364136223846793005) ^ 1
}

#[inline(never)]
fn churn(count: usize) -> u64 {
    let mut value = 1;
    for _ in 0..count {
        value = step(value);
    }
    value
}

fn main() {
    std::process::exit((churn(40000000 * std::env::args().count()) == 0) as i32);
}
