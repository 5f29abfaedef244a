/** Near misses of an idiom, and other loops that need care. Each must match the interpreter. */
public class Regressions {
    static void rewritten(int[] p, int[] out) {
        for (int i = 0; i < p.length; i++) { // all: vectorised
            if (p[i] > 0) out[i]++;
            if (out[i] > 0) out[i] = 1;
            if (i <= 100) out[i]++;
        }
    }

    static void copyTriples(char[] a, char[] out) {
        for (int i = out.length / 3 - 1; i >= 0; i--) { // all: vectorised
            if (i == 3) continue;
            out[3 * i] = a[3 * i];
            out[3 * i + 1] = a[3 * i + 1];
            out[3 * i + 2] = a[3 * i + 2];
        }
    }

    static int signedDistance(byte[] a, byte[] b) {
        int s = 0;
        for (int i = 0; i < a.length; i++) {
            int x = a[i] * 255, y = b[i] & 256;
            if (x > y) s += x - y;
            else s += y - x;
        }
        return s;
    }

    static int restartedSum(byte[] b) {
        int s = 0;
        for (int i = 0; i < b.length; i++) {
            int y = b[i] & 255;
            if (1 > y) s = 1 - y;
            else s += y - 1;
        }
        return s;
    }

    static int truncatingSums(double[] a) {
        int s0 = 0, s1 = 1, s2 = 0, s3 = 0;
        for (int i = 0; i + 3 < a.length; i += 4) {
            s0 += a[i];
            s1 += a[i + 1];
            s2 += a[i + 2];
            s3 += a[i + 3];
        }
        return s0 + s1 + s2 + s3;
    }

    static long narrowSums(long[] a) {
        short even = 0, odd = 0;
        for (int k = 0; k < a.length - 1; k += 2) {
            even += a[k];
            odd += a[k + 1];
        }
        return even ^ odd;
    }

    static short minimumAtTwoWidths(short[] a) {
        short best = 8;
        for (int i = 0; i < a.length; i++) {
            short v = (short) Math.min(a[i] & 0xffff, a[i]);
            best = v < best ? v : best;
        }
        return best;
    }

    static void elementLoadedAfterItsStore(int[] out) {
        for (int i = 0; i < out.length / 4; i++) {
            for (int t = 0; t < i; t++) {
                out[i * 4] = 1;
                out[7] = i;
                out[2] = out[3] + out[i * 4];
            }
        }
    }

    static int firstMatchIndexesALoad(short[] a, int at) {
        for (int i = a.length - 1; i >= 0; i--) if (at != 0 && i < a[at]) at = i;
        return at;
    }

    static int firstMatchIndexesTwoLoads(int[] a, int[] b, int at) {
        for (int i = 0; i < b.length; i++) if (at != 1 && b[i] < a[b[at] & 7]) at = i;
        return at;
    }

    static int flagIndexesALoadAfterAStore(int[] a, int[] out, int at) {
        for (int i = 0; i < out.length; i++) {
            out[i] = a[at & 3];
            if (at > 2 && i > a[at & 1]) at = i & 7;
        }
        return at;
    }

    static void elementOfAnInnerLoopFarOutside(byte[] out, int n, int taps, int off) {
        for (int i = 0; i < n - taps; i++) {
            for (int t = 0; t < taps; t++) out[off - 100000000] += 1;
            out[off - 100000000] = 1;
            for (int t = 0; t < taps; t++) out[off - 100000000] += 1;
            if (out[off - 100000000] == 2) break;
        }
    }

    static int exitNeedsASumOfUncheckedLoads(int[] values, int[] at) {
        int total = 0;
        for (int i = 0; total < at.length; i++) total += values[at[i] + 100000000];
        return total;
    }

    static int exitNeedsThePreviousUncheckedLoad(int[] values, int[] at, int key) {
        int last = 0;
        for (int i = 0; i < at.length; i++) {
            if (last == key) return i;
            last = values[at[i] + 100000000];
        }
        return -1;
    }

    static void testThatDividesByZero(short[] a, short[] out) {
        for (int t = 0; 2 / t + 1 < a.length; t++) out[t] = 1;
    }

    static void innerLoopBeforeAnyTest(int[] a, int[] out) {
        int i = 0;
        do {
            int sum = 0;
            for (int j = 0; j < i - 20; j++) sum += j;
            if (a[i] == 12345) return;
            out[i] = sum;
        } while (++i < a.length);
    }
}
