import static java.lang.Math.max;
import static java.lang.Long.*;

/**
 * Each method is called with a = {10, 20, 30, 40}, b = {-1, 2} and x = 7. The comment above it has what OpenJDK 17 does:
 * the result or the fault, then each array that changed.
 */
public class Meaning extends Base implements Limits {
    static final int FORWARD = Meaning.LATER * 2, LATER = 21;
    static final byte NARROW = 'a' + 1;
    static final long WIDE = 1 << 33L;
    static final float ROOT = (float) Math.sqrt(2);
    static final short[] TABLE = {1, -2, 300, NARROW};
    static final boolean FLAGS[] = new boolean[] {true, false};

    static class Inner {
        static final int LATER = 5;
        static int hidden(int x) { return x + LATER + FORWARD; }
    }

    static int kind(byte x) { return 1; }
    static int kind(short x) { return 2; }
    static int kind(char x) { return 3; }
    static int kind(int x) { return 4; }
    static int kind(long x) { return 5; }
    static int kind(float x) { return 6; }
    static int kind(double x) { return 7; }
    static int wider(long x) { return 1; }
    static int wider(float x) { return 2; }
    static int wider(Object x) { return 3; }
    static int[] longer(int[] one, int[] other) { if (one.length >= other.length) return one; return other; }
    static int bump(int[] array, int at) { at++; return array[at - 1]++; }
    static int find(int[] array, int least) { for (int value : array) if (value >= least) return value; return -1; }

    // out of bounds; b = [9, 2]
    static long storeChecksAfterItsValue(int[] a, int[] b, int x) {
        a[x] = b[0] = 9;
        return 0;
    }

    // divides by zero
    static long divisionBeforeStoreCheck(int[] a, int[] b, int x) {
        a[x] = 1 / (x - 7);
        return 0;
    }

    // out of bounds
    static long compoundChecksFirst(int[] a, int[] b, int x) {
        a[x] += b[0] = 9;
        return 0;
    }

    // returns 10; a = [11, 20, 30, 40]
    static long compoundReadsFirst(int[] a, int[] b, int x) {
        a[0] += a[0] = 1;
        x += x = 3;
        return x;
    }

    // returns 3; a = [32, 20, 3, 40]
    static long indexBeforeValue(int[] a, int[] b, int x) {
        int i = 0;
        a[i++] = a[++i] + i;
        a[i] = i = 3;
        return i;
    }

    // returns 2; a = [10, 20, 5, 40]
    static long arrayBeforeIndex(int[] a, int[] b, int x) {
        a[(a = b)[1]] = 5;
        return a[1];
    }

    // returns 8
    static long leftBeforeRight(int[] a, int[] b, int x) {
        return x + (x = 2) * x++ - x;
    }

    // returns -3593; a = [10, 19, 30, 40]
    static long signBeforePostfix(int[] a, int[] b, int x) {
        int y = -x++ + ~a[1]-- - - -x--;
        return y * 100 + x;
    }

    // returns -4
    static long parenthesesAreNoCast(int[] a, int[] b, int x) {
        int y = 3;
        return 2 * (x) - y + (y) + 1 - (Meaning.LATER) - 1 + ((x) & y);
    }

    // returns 4
    static long comparisonsAreNoGenerics(int[] a, int[] b, int x) {
        int y = 9, z = 1;
        return x < y == y > z ? (x < y ? y >> z : 0) : -1;
    }

    // returns 1; a = [10, 21, 30, 40]
    static long shortCircuits(int[] a, int[] b, int x) {
        boolean p = x < 4 && a[x] > 0, q = x > 4 || a[0]++ > 0;
        return p | a[1]++ > 0 & q ? 1 : 0;
    }

    // returns 10; a = [11, 20, 30, 40]
    static long onlyOneArmRuns(int[] a, int[] b, int x) {
        return x > 0 ? a[0]++ : a[x] / 0;
    }

    // divides by zero; a = [1, 20, 30, 40]
    static long constantDivisionFaults(int[] a, int[] b, int x) {
        a[0] = 1;
        return 1 % 0;
    }

    // out of bounds
    static long unusedLoadFaults(int[] a, int[] b, int x) {
        int unused = b[2];
        return 0;
    }

    // returns -553434464997
    static long compoundNarrows(int[] a, int[] b, int x) {
        byte p = -7;
        p >>>= 1;
        char c = 0;
        c--;
        short s = 3;
        s *= 20000.5;
        x += 0.9f;
        return p + c * 1000L + s * 100000000L + x;
    }

    // returns 0; a = [20, 0, 2147483647, 40]
    static long compoundInWiderType(int[] a, int[] b, int x) {
        x /= 4294967298L;
        a[0] <<= 33L;
        a[1] %= 2.5;
        a[2] *= 1e10;
        return x;
    }

    // returns -9223372036854775808; a = [2147483647, -1, 0, 0]
    static long saturatingCasts(int[] a, int[] b, int x) {
        float big = x * 1e30f;
        a[0] = (int) big;
        a[1] = (byte) big;
        a[2] = (char) -big;
        a[3] = (int) (big * big * 0);
        return (long) -big;
    }

    // returns 1152921642045800448
    static long longToFloatRoundsOnce(int[] a, int[] b, int x) {
        return (long) (float) ((1L << 60) + (1L << 36) + x / 7);
    }

    // returns 8; a = [8, 127, 3, 40]
    static long shiftsMaskTheirDistance(int[] a, int[] b, int x) {
        a[0] = 1 << x + 28;
        a[1] = -16 >>> -x;
        a[2] = x >> 65L;
        return 1L << x + 60;
    }

    // returns -9223372036854775808; a = [-2147483648, -3, 30, 40]
    static long overflowingDivision(int[] a, int[] b, int x) {
        a[0] = Integer.MIN_VALUE / b[0];
        a[1] = -x % 4;
        return Long.MIN_VALUE % b[0] + -9223372036854775808L / b[0];
    }

    // returns 4590567420420928984; a = [-2147483648, 2143289344, 15, 40]
    static long floatRemainders(int[] a, int[] b, int x) {
        a[0] = Float.floatToIntBits(-x % 3.5f);
        a[1] = Float.floatToIntBits(x % 0f);
        a[2] = (int) (5.5 % 2 * 10);
        return Double.doubleToLongBits(x * 1e300 % 0.3);
    }

    // returns 22
    static long notANumber(int[] a, int[] b, int x) {
        double nan = 0.0 / (x - 7);
        return (nan < 1 ? 1 : 0) + (!(nan >= 1) ? 2 : 0) + (nan != nan ? 4 : 0) + (Math.max(nan, 1) > 0 ? 8 : 0) + (1 / Math.min(0.0, -0.0 * x) < 0 ? 16 : 0);
    }

    // returns -9223372036854775806; a = [-1, 20, -2147483648, 588]
    static long integerLiterals(int[] a, int[] b, int x) {
        a[0] = 0xFFFF_FFFF;
        a[1] = 017 + 0b1_01;
        a[2] = -2147483648;
        a[3] = '\177' + '\u0041' + '\\' + '\'' + '\s' + 'é' + '\0';
        return 0x8000000000000001L + 01L;
    }

    // returns 4625478292286210072; a = [1065353216, 1065353217, 1, 1065353217]
    static long floatLiterals(int[] a, int[] b, int x) {
        a[0] = Float.floatToIntBits(0x1.000001p0f);
        a[1] = Float.floatToIntBits(0x1.00000100000000000001p0f);
        a[2] = Float.floatToIntBits(0x.cp-149f);
        a[3] = Float.floatToIntBits(1.00000017881393421514957253748434595763683319091796875001f);
        return Double.doubleToLongBits(0x1.8p-1070) + Double.doubleToLongBits(.5e1 + 2.d + 1_0f);
    }

    // returns -9223372036854775807; a = [225, 54, 1827, 1414]
    static long constants(int[] a, int[] b, int x) {
        final int local = 100;
        byte fits = local + 27;
        a[0] = fits + NARROW;
        a[1] = Inner.hidden(x);
        a[2] = INHERITED + CEILING + inherited(x);
        a[3] = (int) (ROOT * 1000);
        return WIDE + MAX_VALUE;
    }

    // out of bounds; a = [401, 20, 30, 40]
    static long tables(int[] a, int[] b, int x) {
        int sum = FLAGS[x & 1] ? 0 : TABLE.length;
        for (int value : Meaning.TABLE) sum += value;
        a[0] = sum;
        return TABLE[x];
    }

    // returns 16777216; a = [234, 446, 30, 40]
    static long conditionalTypes(int[] a, int[] b, int x) {
        byte p = 1;
        short s = 2;
        char c = 3;
        a[0] = kind(x > 0 ? p : s) * 100 + kind(x > 0 ? c : 0) * 10 + kind(x > 0 ? c : p);
        a[1] = kind(x > 0 ? p : 128) * 100 + kind(x > 0 ? c : x) * 10 + kind(x > 0 ? 1 : 1f);
        return (long) (x > 0 ? 16777217 : 0f);
    }

    // returns 41415
    static long overloads(int[] a, int[] b, int x) {
        byte p = 1;
        return kind(+p) * 10000 + kind(p++) * 1000 + kind(p << 1L) * 100 + wider(x) * 10 + kind(max(x, 1L));
    }

    // returns 41; a = [10, 19, 30, 0]; b = [-1, 22]
    static long arrayVariables(int[] a, int[] b, int x) {
        int[] from = a, to = b;
        for (int i = 0; i < 3; i++) { to[1] += from[0]; int t[] = from; from = to; to = t; }
        longer(b, a)[3] = 0;
        return (from == b ? 1 : 0) + (x > 0 ? to : from).length * 10;
    }

    // returns 202130; a = [10, 22, 30, 40]
    static long argumentsByValue(int[] a, int[] b, int x) {
        int at = 1;
        return bump(a, at) * 10000 + bump(a, at) * 100 + at + find(a, 25) + find(b, x);
    }

    // returns 134; a = [10, 20, 30, 7]; b = [-1, 7]
    static long forEachKeepsItsArray(int[] a, int[] b, int x) {
        long sum = 0;
        for (long value : a) { a[a.length - 1] = x; a = b; value *= 2; sum += value; }
        return sum;
    }

    // returns 100
    static long labels(int[] a, int[] b, int x) {
        int n = 0;
        again: outer: for (int i = 0; i < 4; i++) { for (int j = 0; ; j++) { if (j > i) continue outer; if (i == 3) break again; n += a[j]; } }
        skip: { if (x > 0) break skip; n = 0; }
        return n;
    }

    // returns 204
    static long continueRunsTheTest(int[] a, int[] b, int x) {
        int n = 0;
        do { if (x % 2 == 0) continue; n += x; } while (--x > 0);
        for (int i = 0, j = 9; i < j; i++, j--) if (i == 2) continue; else n++;
        while (x++ < 3);
        return n * 10 + x;
    }

    // returns 7628
    static long fallThrough(int[] a, int[] b, int x) {
        int n = 0;
        for (int i = 0; i < x; i++) { switch (i) { case 0: int t = 1; n += t; case 1: case LATER: t = 10; n += t; break; default: n += 100; case 3: n += 1000; continue; case 5: } n *= 2; }
        return n;
    }

    // returns 0; a = [0, 20, 0, 41]
    static long switchRules(int[] a, int[] b, int x) {
        for (int i = 0; i < 4; i++) { switch ((char) ('a' + i)) { case 'a', 'c' -> a[i] = 0; case 'b' -> { if (x > 0) break; a[i] = 1; } default -> a[i]++; } }
        return 0;
    }

    // returns 16777221
    static long switchExpressions(int[] a, int[] b, int x) {
        double exact = switch (x) { case 7 -> 16777217; default -> 1f; };
        return (long) exact + kind(switch (x) { case 1: yield (byte) 1; default: for (int v : a) if (v > 15) yield 'a'; yield 2; });
    }

    // returns 22
    static long definiteAssignment(int[] a, int[] b, int x) {
        int p, q;
        final int r;
        if (x > 0 && (p = a[0]) > 0) r = p; else r = 0;
        while (true) { q = 1; break; }
        var s = (q = 2) + q;
        int t = (t = 4) + t;
        assert x < 0 : "off";
        return r + s + t;
    }

    // returns 3940653968916473; a = [1610612739, 326164, -1533, 1431655764]
    static long bitMethods(int[] a, int[] b, int x) {
        a[0] = Integer.rotateRight(x, 33) + Integer.reverse(x);
        a[1] = bitCount(b[0]) + numberOfLeadingZeros(x) * 100 + Integer.numberOfTrailingZeros(x - 7) * 10000;
        a[2] = Integer.highestOneBit(x) + Short.reverseBytes((short) -x);
        a[3] = Integer.divideUnsigned(-x, 3) + Integer.compareUnsigned(-1, x);
        return rotateLeft(reverseBytes(x), -x) + Integer.toUnsignedLong(-x);
    }

    // returns -2147483649; a = [-38, -30, 53, 11]
    static long mathMethods(int[] a, int[] b, int x) {
        a[0] = Math.floorDiv(-x, 2) * 10 + Math.floorMod(-x, 3);
        a[1] = Math.round(x / -2f) * 10 + Math.round(0.49999997f * x / 7);
        a[2] = (int) (Math.rint(x / 2.0) + Math.ceil(-0.5) + Math.signum(-x) + Math.fma(x, x, 1));
        a[3] = Float.compare(0f, -0f * x) + Double.compare(Double.NaN, x) * 10;
        return Math.abs(Integer.MIN_VALUE + x - 7) + java.lang.Math.multiplyHigh(x, -1);
    }

    // divides by zero
    static long unsignedDivisionFaults(int[] a, int[] b, int x) {
        return remainderUnsigned(x, x - 7);
    }
}

class Base {
    static final int INHERITED = 1000;
    static int inherited(int x) { return x * 100; }
}

interface Limits {
    int CEILING = Byte.MAX_VALUE;
}
