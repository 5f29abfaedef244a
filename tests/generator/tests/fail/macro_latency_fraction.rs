adlc_macros::description! {r"
    pipeline %{
        resources(DIV);
        pipe_desc(EX, WB);
        pipe_class slow() %{ fixed_latency(2.5); DIV : EX; %}
    %}
"}

fn main() {}
