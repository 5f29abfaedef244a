adlc_macros::description! {r"
    table Divide(B, L) %{ 32 31; 64 100; %}
    pipeline %{
        resources(DIV);
        pipe_desc(EX, WB);
        pipe_class div{B}<Divide>() %{ fixed_latency(L); DIV : EX; %}
    %}
"}

fn main() {}
