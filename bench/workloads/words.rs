// Counts the words of standard input. Much of the standard library is linked in with it.
use std::collections::BTreeMap;
use std::io::{self, BufRead};

fn main() -> io::Result<()> {
    let mut counts = BTreeMap::new();
    for line in io::stdin().lock().lines() {
        for word in line?.split_whitespace() {
            *counts.entry(word.to_lowercase()).or_insert(0u64) += 1;
        }
    }
    println!("{:#?}", counts);
    Ok(())
}
