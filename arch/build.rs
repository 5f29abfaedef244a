//! Generates the x86-64 tables.

fn main() {
    // TEMPORARY: empty tables until the generator is wired in.
    let fields = "types operators registers classes operands features files predicates rules forms patterns params constraints needs register_lists addresses steps arguments values candidates index slot_counts";
    let fields: String = fields.split(' ').map(|field| format!("{field}: &[],")).collect();
    let code = format!(
        "pub static TABLES: adlc_runtime::Tables = adlc_runtime::Tables {{ text: \"\", {fields} }};
        pub static PIPELINES: &[adlc_runtime::Pipeline] = &[adlc_runtime::Pipeline {{ name: \"generic\", issue_width: 4, resources: &[], classes: &[], wide_classes: &[], wide_bits: 512, folded_loads: [None; 2] }}];
        pub static ENCODINGS: crate::encoding::Encodings = crate::encoding::Encodings {{ steps: &[], shapes: &[], integers: &[] }};"
    );
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/x86.rs", code).unwrap();
}
