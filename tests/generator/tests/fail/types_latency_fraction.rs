static FRACTION: adlc_runtime::Latency = adlc_runtime::Latency::new(2.5);

fn main() {}
