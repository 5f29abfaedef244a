static NEGATIVE: adlc_runtime::Latency = adlc_runtime::Latency::new(-1);

fn main() {}
