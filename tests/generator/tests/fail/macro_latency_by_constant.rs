adlc_macros::description! {r"
    int_def HALF(16);
    pipeline %{
        resources(DIV);
        pipe_desc(EX, WB);
        pipe_class slow() %{ fixed_latency(2 * HALF); DIV : EX; %}
    %}
"}

fn main() {}
