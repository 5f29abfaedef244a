// Definitions under which the benchmark's Java reads as C++.

#define INLINED inline __attribute__((always_inline))
#define final const
using boolean = bool;
using byte = signed char;
#define char char16_t

template <class T> struct Array {
    T *data;
    int length;
    INLINED T &operator[](int index) const { return data[index]; }
};

// `x >>> n` becomes `x >> ZeroFill() >> n`, which has the same precedence.
struct ZeroFill {};
template <class Signed, class Unsigned> struct Filling {
    Unsigned bits;
    INLINED Signed operator>>(int distance) const { return bits >> distance; }
};
INLINED Filling<int, unsigned> operator>>(int x, ZeroFill) { return {unsigned(x)}; }
INLINED Filling<long, unsigned long> operator>>(long x, ZeroFill) { return {(unsigned long)x}; }

static constexpr struct MathMethods {
    template <class X, class Y> INLINED static auto min(X x, Y y) { return +(y < x ? y : x); }
    template <class X, class Y> INLINED static auto max(X x, Y y) { return +(y > x ? y : x); }
    template <class X> INLINED static auto abs(X x) { return x < 0 ? -x : +x; }
    INLINED static float abs(float x) { return __builtin_fabsf(x); }
    INLINED static double abs(double x) { return __builtin_fabs(x); }
    INLINED static double sqrt(double x) { return __builtin_sqrt(x); }
} Math{};

template <class T, class Unsigned> struct Boxed {
    static constexpr T MAX_VALUE = ~Unsigned() >> 1, MIN_VALUE = ~MAX_VALUE;
    INLINED static int bitCount(T x) { return sizeof x == 4 ? __builtin_popcount(x) : __builtin_popcountl(x); }
};
static constexpr Boxed<int, unsigned> Integer{};
static constexpr Boxed<long, unsigned long> Long{};
