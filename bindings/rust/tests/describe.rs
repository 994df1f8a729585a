//! Uses the whole crate. The project's tests run this under tokay too, and read what it recorded.

use std::alloc::System;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, panic, thread};

use tokay::{Counter, Flow, Marker, Time, Value};

#[inline(never)]
fn work() {
    let (start, mut state) = (Instant::now(), 1u64);
    let mut rounds = 0;
    while rounds < 3000 || start.elapsed() < Duration::from_millis(20) {
        for _ in 0..10_000 {
            // SAFETY: it is a local variable.
            unsafe { std::ptr::write_volatile(&mut state, state.wrapping_mul(3)) };
        }
        rounds += 1;
    }
}

struct Page;

impl Page {
    #[tokay::labelled(category = "Layout")]
    fn reflow<T: Copy>(&self, value: T) -> T {
        #![allow(unused_variables)]
        let place = "a name that the macro uses too";
        work();
        value
    }
}

#[tokay::labelled("Load", text = url)]
fn load(url: &str) -> Option<usize> {
    url.find('.')?;
    work();
    Some(url.len())
}

#[test]
fn labels() {
    tokay::register_thread("a test thread with a long name");
    tokay::label!("Outer");
    assert_eq!(Page.reflow(7), 7);
    assert_eq!((load("a.html"), load("none")), (Some(6), None));
    let failed = panic::catch_unwind(|| {
        tokay::label!("Unwound");
        panic::resume_unwind(Box::new(()))
    });
    assert!(failed.is_err());
    tokay::label!(format_args!("Step {}", 2), category = "Steps");
    work();
}

#[test]
fn markers() {
    static SENT: Counter = Counter::total("sent", "bytes");
    let start = Time::now();
    tokay::span!("request");
    tokay::mark("cut\0here");
    let flow = Flow::begin("post");
    thread::spawn(move || flow.end("run")).join().unwrap();
    SENT.add(10);
    SENT.add(5);
    Marker::new("query")
        .category("Storage")
        .text("x".repeat(1000))
        .field("rows", -3)
        .field("file", Path::new("/a.db"))
        .field("size", Value::Bytes(4096))
        .field("wait", Duration::from_millis(2))
        .field("share", 0.25)
        .with_stack()
        .since(start);
}

#[test]
fn recording() {
    let path = env::temp_dir().join(format!("tokay-rust-{}.tokay", std::process::id()));
    assert!(tokay::save("a\0b").is_err());
    match tokay::start() {
        Err(error) => assert!(
            error.to_string().contains("cannot find libtokay"),
            "{error}"
        ),
        Ok(()) => {
            assert!(tokay::is_recording() && tokay::start().is_err());
            tokay::save(&path).and_then(|()| tokay::stop()).unwrap();
            assert!(path.metadata().unwrap().len() > 0);
            std::fs::remove_file(path).unwrap();
            println!("saved");
        }
    }
}

#[global_allocator]
static ALLOCATOR: tokay::ProfiledAllocator<System> = tokay::ProfiledAllocator::new(System);

#[inline(never)]
fn leak() {
    let mut grown = Vec::<u8>::with_capacity(10);
    grown.reserve_exact(3000);
    drop(vec![0u8; 500]);
    std::mem::forget(grown);
}

#[test]
fn heaps() {
    leak();
    let (nodes, arena) = (tokay::Heap::new("nodes"), [0u8; 300]);
    for offset in [0, 100, 200] {
        nodes.allocate(&arena[offset], 70);
    }
    nodes.free(&arena[0]);
    nodes.free_range(&arena[150], 150);
}
