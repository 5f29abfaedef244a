adlc_macros::description!(file = "../ad/machine.ad", file = "../ad/rust_block.ad");

// An error in the block would show the line at this place.
fn main() {
    let (file, line) = PLACE;
    let generated = std::fs::read_to_string(file).unwrap();
    assert!(generated.lines().nth(line as usize - 1).unwrap().ends_with("// rust_block.ad:2"));
}
