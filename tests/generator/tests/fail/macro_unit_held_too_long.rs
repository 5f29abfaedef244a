adlc_macros::description! {r"
    pipeline %{
        resources(DIV);
        pipe_desc(EX, WB);
        pipe_class slow() %{ fixed_latency(31); DIV : WB(32); %}
    %}
"}

fn main() {}
