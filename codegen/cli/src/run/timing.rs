//! The time of one call.
//!
//! Each call starts from the same data, which the interpreter has shown to end. A method that is called again on its
//! own output might not. So calls are timed one by one, and the cost of reading the clock is taken off. Calls too
//! short for that are timed in batches, if a second call is known to change nothing.

use std::time::{Duration, Instant};
use vloop::{Inputs, Native};

const CACHE_LINE: usize = 64;
const SHORTEST_SAMPLE: Duration = Duration::from_micros(2);
const BUDGET: Duration = Duration::from_millis(20);

/// Room for each buffer of a call, at the start of a cache line.
pub struct Memory(Vec<(Vec<u8>, usize)>);

impl Memory {
    pub fn new(inputs: &Inputs) -> Self {
        Self(
            inputs
                .buffers
                .iter()
                .map(|buffer| (vec![0; buffer.bytes.len() + CACHE_LINE], buffer.bytes.len()))
                .collect(),
        )
    }

    pub fn places(&mut self) -> Vec<&mut [u8]> {
        let padding = |room: &[u8]| room.as_ptr().addr().wrapping_neg() % CACHE_LINE;
        let places = self.0.iter_mut().map(|(room, length)| {
            let start = padding(room);
            &mut room[start..][..*length]
        });
        places.collect()
    }
}

pub fn nanoseconds(code: &Native, inputs: &Inputs, memory: &mut Memory, is_repeatable: bool) -> f64 {
    let mut places = memory.places();
    let clock = typical((0..200).map(|_| Instant::now().elapsed()).collect());
    let once = typical((0..5).map(|_| code.call(inputs, &mut places, 1).1).collect());
    let calls = if is_repeatable { (SHORTEST_SAMPLE.as_nanos() as f64 / once.max(1.0)).ceil() } else { 1.0 };
    let (mut samples, start) = (Vec::new(), Instant::now());
    while samples.len() < 3 || start.elapsed() < BUDGET {
        samples.push(code.call(inputs, &mut places, calls as u32).1);
    }
    ((typical(samples) - clock) / calls).max(1.0)
}

/// The mean of the faster half, which interruptions do not reach.
fn typical(mut samples: Vec<Duration>) -> f64 {
    samples.sort_unstable();
    let faster = &samples[..samples.len().div_ceil(2)];
    faster.iter().sum::<Duration>().as_secs_f64() * 1e9 / faster.len() as f64
}
