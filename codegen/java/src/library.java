// Methods of java.lang that take more than one IR operator, inlined like any helper.
// The underscore keeps `Math.abs` here meaning the operator. These methods call only operators and each other.

class Floats_ {
    // Orders floats by their bits: a sign, then a magnitude.
    static int compareBits(int x, int y) { return Integer_.compare(x ^ x >> 31 >>> 1, y ^ y >> 31 >>> 1); }
    static int compareBits(long x, long y) { return Long_.compare(x ^ x >> 63 >>> 1, y ^ y >> 63 >>> 1); }
}

class Math_ {
    static int floorDiv(int x, int y) { return x / y - (x % y != 0 & (x ^ y) < 0 ? 1 : 0); }
    static long floorDiv(long x, long y) { return x / y - (x % y != 0 & (x ^ y) < 0 ? 1 : 0); }
    static int floorMod(int x, int y) { int r = x % y; return r != 0 & (r ^ y) < 0 ? r + y : r; }
    static long floorMod(long x, long y) { long r = x % y; return r != 0 & (r ^ y) < 0 ? r + y : r; }
    static int floorMod(long x, int y) { return (int) floorMod(x, (long) y); }
    static float signum(float x) { return x > 0 ? 1f : x < 0 ? -1f : x; }
    static double signum(double x) { return x > 0 ? 1d : x < 0 ? -1d : x; }
    static int round(float x) { float below = (float) Math.floor(x); return (int) (x - below >= 0.5f ? below + 1 : below); }
    static long round(double x) { double below = Math.floor(x); return (long) (x - below >= 0.5 ? below + 1 : below); }
    static float copySign(float x, float sign) { return Float.floatToRawIntBits(sign) < 0 ? -Math.abs(x) : Math.abs(x); }
    static double copySign(double x, double sign) { return Double.doubleToRawLongBits(sign) < 0 ? -Math.abs(x) : Math.abs(x); }
}

class Integer_ {
    static int signum(int x) { return Math.max(-1, Math.min(1, x)); }
    static int compare(int x, int y) { return x < y ? -1 : x > y ? 1 : 0; }
    static int compareUnsigned(int x, int y) { return compare(x ^ Integer.MIN_VALUE, y ^ Integer.MIN_VALUE); }
    static int highestOneBit(int x) { return x == 0 ? 0 : 1 << 31 - Integer.numberOfLeadingZeros(x); }
    static int lowestOneBit(int x) { return x & -x; }
    static long toUnsignedLong(int x) { return x & 0xffffffffL; }
    static int compress(int x, int mask) { return (int) Long_.compress(x, toUnsignedLong(mask)); }
    static int expand(int x, int mask) { return (int) Long_.expand(x, toUnsignedLong(mask)); }
}

class Long_ {
    static int signum(long x) { return compare(x, 0); }
    static int compare(long x, long y) { return x < y ? -1 : x > y ? 1 : 0; }
    static int compareUnsigned(long x, long y) { return compare(x ^ Long.MIN_VALUE, y ^ Long.MIN_VALUE); }
    static long highestOneBit(long x) { return x == 0 ? 0 : 1L << 63 - Long.numberOfLeadingZeros(x); }
    static long lowestOneBit(long x) { return x & -x; }

    static long compress(long x, long mask) {
        long packed = 0;
        for (long bit = 1; mask != 0; mask &= mask - 1, bit <<= 1) if ((x & mask & -mask) != 0) packed |= bit;
        return packed;
    }

    static long expand(long x, long mask) {
        long spread = 0;
        for (; mask != 0; mask &= mask - 1, x >>>= 1) if ((x & 1) != 0) spread |= mask & -mask;
        return spread;
    }
}

class Float_ {
    static boolean isNaN(float x) { return x != x; }
    static boolean isInfinite(float x) { return Math.abs(x) == Float.POSITIVE_INFINITY; }
    static boolean isFinite(float x) { return Math.abs(x) < Float.POSITIVE_INFINITY; }
    static int floatToIntBits(float x) { return x != x ? 0x7fc00000 : Float.floatToRawIntBits(x); }
    static int compare(float x, float y) { return Floats_.compareBits(floatToIntBits(x), floatToIntBits(y)); }
}

class Double_ {
    static boolean isNaN(double x) { return x != x; }
    static boolean isInfinite(double x) { return Math.abs(x) == Double.POSITIVE_INFINITY; }
    static boolean isFinite(double x) { return Math.abs(x) < Double.POSITIVE_INFINITY; }
    static long doubleToLongBits(double x) { return x != x ? 0x7ff8L << 48 : Double.doubleToRawLongBits(x); }
    static int compare(double x, double y) { return Floats_.compareBits(doubleToLongBits(x), doubleToLongBits(y)); }
}

class Byte_ {
    static int toUnsignedInt(byte x) { return x & 0xff; }
    static long toUnsignedLong(byte x) { return x & 0xff; }
}

class Short_ {
    static int toUnsignedInt(short x) { return x & 0xffff; }
    static long toUnsignedLong(short x) { return x & 0xffff; }
    static short reverseBytes(short x) { return (short) (x << 8 | x >> 8 & 0xff); }
}

class Character_ {
    static char reverseBytes(char x) { return (char) (x << 8 | x >> 8); }
}
