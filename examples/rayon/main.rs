//! A parallel tree traversal on rayon, as a browser styles a page.
//!
//!     cargo build --release --features rayon --example rayon     # In bindings/rust.
//!     tokay record target/release/examples/rayon
//!     tokay threads profile.tokay                                # One pool, idle between traversals.
//!     tokay tree profile.tokay --threads Style                   # Its workers as one tree.
//!     tokay tree profile.tokay --state all --search traverse     # The main thread, handing over.

use std::thread::sleep;
use std::time::Duration;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use tokay::ProfiledPool;

struct Node {
    style: u64,
    children: Vec<Node>,
}

fn build(depth: u32) -> Node {
    let count = if depth == 0 { 0 } else { 4 };
    Node {
        style: depth.into(),
        children: (0..count).map(|_| build(depth - 1)).collect(),
    }
}

#[tokay::labelled("Match selectors", category = "Style")]
fn match_selectors(inherited: u64) -> u64 {
    (0..10_000).fold(inherited, |style, rule| {
        (style ^ rule).wrapping_mul(0x9e37_79b9) >> 1
    })
}

fn restyle(node: &mut Node, inherited: u64) {
    node.style = match_selectors(inherited ^ node.style);
    let style = node.style;
    (node.children.par_iter_mut()).for_each(|child| restyle(child, style));
}

#[inline(never)]
fn traverse(pool: &ThreadPool, root: &mut Node) {
    tokay::span!("Restyle");
    pool.install(|| restyle(root, 0));
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let pool = ThreadPoolBuilder::new()
        .num_threads(4)
        .profiled("Style")
        .build()?;
    let mut root = build(5);
    for _ in 0..3 {
        traverse(&pool, &mut root);
        sleep(Duration::from_millis(200));
    }
    println!("the root's style is {:x}", root.style);
    Ok(())
}
