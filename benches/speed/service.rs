//! The library as a driver uses it: on several threads, and for a long time.

use std::time::Duration;

use anyhow::{Result, ensure};
use rgcn::{Compiler, Options};

use crate::shapes::SHAPES;
use crate::ways::shader_text;
use crate::{HEAP, best_time};

/// The time that some threads take to share out a fixed number of compiles.
fn shared_time(threads: usize, text: &str, options: &Options) -> Result<Duration> {
    const COMPILES: usize = 1_000;
    let work = || {
        let mut compiler = Compiler::new();
        (0..COMPILES / threads).try_for_each(|_| compiler.compile(text, options).map(drop))
    };
    best_time(|| {
        std::thread::scope(|scope| {
            let running: Vec<_> = (0..threads).map(|_| scope.spawn(work)).collect();
            running.into_iter().try_for_each(|thread| Ok(thread.join().expect("no panic")?))
        })
    })
}

pub fn threads(options: &Options) -> Result<()> {
    let text = shader_text(100)?;
    let gain = shared_time(1, &text, options)?.div_duration_f64(shared_time(2, &text, options)?);
    println!("\nTwo threads are {gain:.2} times as fast as one");
    Ok(())
}

pub fn endurance(options: &Options) -> Result<()> {
    let mut texts = (1..=10).map(shader_text).collect::<Result<Vec<_>>>()?;
    texts.extend(SHAPES.iter().map(|shape| (shape.generate)(100)));
    let mut compiler = Compiler::new();
    println!("\nHeap in use, where every third compile fails");
    for (count, text) in (1..=100_000).zip(texts.iter().cycle()) {
        let is_cut = count % 3 == 0;
        let text = &text[..if is_cut { text.len() - 9 } else { text.len() }];
        ensure!(compiler.compile(text, options).is_err() == is_cut);
        if [1_000, 10_000, 100_000].contains(&count) {
            println!("after {count:6} compiles{:10} bytes", HEAP.current_usage());
        }
    }
    Ok(())
}
