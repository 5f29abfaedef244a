/** Loops as programs have them, which mix the classes. */
public class Applications {
    static int clamp(int x, int lo, int hi) {
        return x < lo ? lo : x > hi ? hi : x;
    }

    static void clampHelper(byte[] a, byte[] b, byte[] out) {
        for (int i = 0; i < out.length; i++) out[i] = (byte) clamp((a[i] & 255) + (b[i] & 255), 0, 255); // all: vectorised
    }

    static void clampVar(short[] a, short[] out, int lo) {
        for (int i = 0; i < out.length; i++) out[i] = (short) clamp(a[i], -lo, lo); // all: vectorised
    }

    static void div255(byte[] a, byte[] b, byte[] out) {
        for (int i = 0; i < out.length; i++) out[i] = (byte) ((a[i] & 255) * (b[i] & 255) / 255); // all: vectorised
    }

    static void gainVar(short[] a, short[] out, short g) {
        for (int i = 0; i < out.length; i++) out[i] = (short) (a[i] * g >> 15); // all: vectorised
    }

    static void avgChars(char[] a, char[] b, char[] out) {
        for (int i = 0; i < out.length; i++) out[i] = (char) ((1 + a[i] + b[i]) >>> 1); // all: vectorised
    }

    static void thresh(byte[] a, boolean[] out, int t) {
        for (int i = 0; i < out.length; i++) out[i] = (a[i] & 255) > t; // all: vectorised
    }

    static int countTrue(boolean[] a) {
        int c = 0;
        for (int i = 0; i < a.length; i++) if (a[i]) c++; // all: vectorised
        return c;
    }

    static long countLong(double[] a) {
        long c = 0;
        for (int i = 0; i < a.length; i++) c += a[i] > 0.5 ? 1 : 0; // all: vectorised
        return c;
    }

    static long sumSq(byte[] a) {
        long c = 0;
        for (int i = 0; i < a.length; i++) c += a[i] * a[i]; // all: vectorised
        return c;
    }

    static long dotChars(char[] a, char[] b) {
        long c = 0;
        for (int i = 0; i < a.length; i++) c += (long) a[i] * b[i]; // all: vectorised
        return c;
    }

    static int sadShort(short[] a, short[] b) {
        int c = 0;
        for (int i = 0; i < a.length; i++) c += Math.abs(a[i] - b[i]); // all: vectorised
        return c;
    }

    static int popBytes(byte[] a) {
        int c = 0;
        for (int i = 0; i < a.length; i++) c += Integer.bitCount(a[i] & 255); // all: vectorised
        return c;
    }

    static byte xorBytes(byte[] a) {
        byte c = 0;
        for (int i = 0; i < a.length; i++) c ^= a[i]; // all: vectorised
        return c;
    }

    static short sumShort(short[] a) {
        short c = 0;
        for (int i = 0; i < a.length; i++) c += a[i]; // all: vectorised
        return c;
    }

    static void longMod7(long[] a, long[] out) {
        for (int i = 0; i < a.length; i++) out[i] = a[i] % 1000000007L; // v3 v4: vectorised
    }

    static void longDivEach(long[] a, long[] pos, long[] out) {
        for (int i = 0; i < a.length; i++) out[i] = a[i] / pos[i];
    }

    static int sumMod(int[] a, int m) {
        int s = 0;
        for (int i = 0; i < a.length; i++) s += a[i] % m; // all: vectorised
        return s;
    }

    static void mulMod(int[] pos, int[] pos2, int[] out, int m) {
        for (int i = 0; i < pos.length; i++) out[i] = (int) ((long) pos[i] * pos2[i] % m); // all: vectorised
    }

    static void inverse(int[] pos, int[] out) {
        for (int i = 0; i < pos.length; i++) out[i] = 1000000 / pos[i]; // all: vectorised
    }

    static int firstDivisor(int[] pos, int d) {
        for (int i = 0; i < pos.length; i++) if (pos[i] % 30011 == 30010) return i; // all: vectorised
        return -1;
    }

    static int doWhile(int[] a, int key) {
        int i = 0;
        do { // all: vectorised
            if (a[i] == key) break;
            i++;
        }
        while (i < a.length);
        return i;
    }

    static int whileTrue(short[] text, short key) {
        int i = 0;
        while (true) { // all: vectorised
            if (i >= text.length) return -1;
            if (text[i] == key) return i;
            i++;
        }
    }

    static int preInc(byte[] text) {
        int i = -1;
        while (++i < text.length && text[i] >= 32) { // all: vectorised
        }
        return i;
    }

    static int postDec(float[] pos) {
        int i = pos.length;
        while (i-- > 0) if (pos[i] < 0) break; // all: vectorised
        return i;
    }

    static int copyUntil(int[] pos, int[] out) {
        int i = 0;
        while (i < pos.length) { // all: vectorised
            out[i] = pos[i];
            if (pos[i] == 0) break;
            i++;
        }
        return i;
    }

    static boolean equalD(double[] same1, double[] same2) {
        for (int i = 0; i < same1.length; i++) if (same1[i] != same2[i]) return false; // all: vectorised
        return true;
    }

    static int findPair(byte[] text) {
        for (int i = 0; i + 1 < text.length; i++) if (text[i] == 13 && text[i + 1] == 10) return i; // all: vectorised
        return -1;
    }

    static int substring(byte[] text, byte[] b, int taps) {
        for (int i = 0; i + taps <= text.length; i++) {
            int j = 0;
            while (j < taps && text[i + j] == b[j]) j++; // all: vectorised
            if (j == taps) return i;
        }
        return -1;
    }

    static boolean anyNeg(int[] pos) {
        boolean any = false;
        for (int i = 0; i < pos.length; i++) any |= pos[i] < 0; // all: vectorised
        return any;
    }

    static boolean allPos(float[] pos) {
        boolean all = true;
        for (int i = 0; i < pos.length; i++) all = all && pos[i] > 0; // all: vectorised
        return all;
    }

    static int argBoth(int[] a) {
        int lo = 0, hi = 0, x = a[0], y = a[0];
        for (int i = 1; i < a.length; i++) { // all: vectorised
            if (a[i] < x) {
                x = a[i];
                lo = i;
            }
            if (a[i] > y) {
                y = a[i];
                hi = i;
            }
        }
        return hi - lo;
    }

    static int argBothElse(float[] a) {
        int lo = 0, hi = 0;
        float x = a[0], y = a[0];
        for (int i = 1; i < a.length; i++) { // all: vectorised
            if (a[i] < x) {
                x = a[i];
                lo = i;
            } else if (a[i] > y) {
                y = a[i];
                hi = i;
            }
        }
        return hi - lo;
    }

    static int argCond(int[] a, int[] b) {
        int at = -1, best = Integer.MAX_VALUE;
        for (int i = 0; i < a.length; i++) if (b[i] > 0 && a[i] < best) { // all: vectorised
            best = a[i];
            at = i;
        }
        return at;
    }

    static int argCond2(int[] a, int[] b) {
        int at = -1, best = Integer.MAX_VALUE;
        for (int i = 0; i < a.length; i++) if (a[i] < best && b[i] > 0) { // all: vectorised
            best = a[i];
            at = i;
        }
        return at;
    }

    static int argCont(double[] a) {
        int at = 0;
        double best = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            double v = Math.abs(a[i]);
            if (v <= best) continue;
            best = v;
            at = i;
        }
        return at;
    }

    static int argFirstNeg(int[] a) {
        int at = -1, best = 0;
        for (int i = 0; i < a.length; i++) if (at < 0 || a[i] > best) {
            best = a[i];
            at = i;
        }
        return at;
    }

    static int secondMax(int[] a) {
        int x = Integer.MIN_VALUE, y = x;
        for (int i = 0; i < a.length; i++) {
            if (a[i] > x) {
                y = x;
                x = a[i];
            } else if (a[i] > y) y = a[i];
        }
        return y;
    }

    static int countMax(byte[] a) {
        int x = -200, c = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            if (a[i] > x) {
                x = a[i];
                c = 1;
            } else if (a[i] == x) c++;
        }
        return c;
    }

    static byte maxByte(byte[] a) {
        byte m = a[0];
        for (int i = 1; i < a.length; i++) if (a[i] > m) m = a[i]; // all: vectorised
        return m;
    }

    static int maxCharTern(char[] a) {
        int m = 0;
        for (int i = 0; i < a.length; i++) m = m < a[i] ? a[i] : m; // all: vectorised
        return m;
    }

    static void exclusive(int[] a) {
        int s = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            int t = a[i];
            a[i] = s;
            s += t;
        }
    }

    static void prefixPlus1(short[] a, long[] out) {
        for (int i = 0; i < a.length - 1; i++) out[i + 1] = out[i] + a[i]; // all: vectorised
    }

    static void prefixBytes(byte[] a, byte[] out) {
        int s = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            s += a[i];
            out[i] = (byte) s;
        }
    }

    static void runMinD(double[] a, double[] out) {
        double m = 1e9;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            m = Math.min(m, a[i]);
            out[i] = m;
        }
    }

    static void runMaxF(float[] a, float[] out) {
        float m = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            if (a[i] > m) m = a[i];
            out[i] = m;
        }
    }

    static void prefixF(float[] a, float[] out) {
        float m = 0;
        for (int i = 0; i < a.length; i++) {
            m += a[i];
            out[i] = m;
        }
    }

    static void deltaInPlace(short[] a) {
        for (int i = a.length - 1; i > 0; i--) a[i] -= a[i - 1]; // all: vectorised
    }

    static void dist2(float[] a, float[] b) {
        for (int i = 2; i < a.length; i++) a[i] = a[i - 2] * 0.5f + b[i]; // all: vectorised
    }

    static void dist3(long[] a) {
        for (int i = 3; i < a.length; i++) a[i] = a[i - 3] * 3 + 1; // all: vectorised
    }

    static void dist12(int[] a, int[] b) {
        for (int i = 12; i < a.length; i++) a[i] = (a[i - 12] >> 1) ^ b[i]; // all: vectorised
    }

    static void dist40(short[] a) {
        for (int i = 40; i < a.length; i++) a[i] += a[i - 40] >> 1; // all: vectorised
    }

    static void fib(int[] a) {
        for (int i = 2; i < a.length; i++) a[i] = a[i - 1] + a[i - 2];
    }

    static void fibVar(long[] a) {
        long x = 0, y = 1;
        for (int i = 0; i < a.length; i++) {
            a[i] = x;
            long t = x + y;
            x = y;
            y = t;
        }
    }

    static void stereoSum(short[] a) {
        for (int i = 2; i + 1 < a.length; i += 2) { // all: vectorised
            a[i] += a[i - 2];
            a[i + 1] += a[i - 1];
        }
    }

    static int djb(byte[] a) {
        int h = 5381;
        for (int i = 0; i < a.length; i++) h = (h << 5) + h + (a[i] & 255); // all: vectorised
        return h;
    }

    static long parse(char[] text) {
        long h = 0;
        for (int i = text.length - 1; i >= 0; i--) h = h * 10 + (text[i] - '0'); // all: vectorised
        return h;
    }

    static int hash2(int[] a) {
        int h = 0;
        for (int i = 0; i + 1 < a.length; i += 2) { // all: vectorised
            h = 31 * h + a[i];
            h = 31 * h + a[i + 1];
        }
        return h;
    }

    static int hashMix(int[] a) {
        int h = 0;
        for (int i = 0; i < a.length; i++) h = (h + a[i]) * 0x01000193; // all: vectorised
        return h;
    }

    static void lcg48(float[] out, long s) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            s = (s * 0x5DEECE66DL + 11) & ((1L << 48) - 1);
            out[i] = (int) (s >>> 24) / 16777216f;
        }
    }

    static void xorshift(int[] out, int s) {
        for (int i = 0; i < out.length; i++) {
            s ^= s << 13;
            s ^= s >>> 17;
            s ^= s << 5;
            out[i] = s;
        }
    }

    static int filterInPlace(int[] a) {
        int k = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            if (a[i] == 7) continue;
            a[k] = a[i];
            k++;
        }
        return k;
    }

    static int filterCap(float[] a, int[] out, int n) {
        int k = 0;
        for (int i = 0; i < a.length; i++) if (a[i] > 0) { // v3 v4: vectorised
            out[k++] = i;
            if (k == n) break;
        }
        return k;
    }

    static int filterWide(byte[] a, long[] out) {
        int k = 0;
        for (int i = 0; i < a.length; i++) if (a[i] > 0) out[k++] = a[i] * 3L; // v3 v4: vectorised
        return k;
    }

    static void addRgb(byte[] a, byte[] out) {
        for (int i = 0; i + 2 < a.length; i += 3) { // all: vectorised
            out[i] = (byte) (a[i] + 1);
            out[i + 1] = (byte) (a[i + 1] + 2);
            out[i + 2] = (byte) (a[i + 2] + 3);
        }
    }

    static void scale3(float[] a, float x, float y, float z) {
        for (int i = 0; i + 2 < a.length; i += 3) { // all: vectorised
            a[i] *= x;
            a[i + 1] *= y;
            a[i + 2] *= z;
        }
    }

    static void conj(double[] a) {
        for (int i = 0; i + 1 < a.length; i += 2) { // all: vectorised
            double t = a[i];
            a[i] = -a[i + 1];
            a[i + 1] = t;
        }
    }

    static void toBytes(int[] a, byte[] out) {
        for (int i = 0; i < a.length / 4; i++) { // all: vectorised
            out[4 * i] = (byte) (a[i] >> 24);
            out[4 * i + 1] = (byte) (a[i] >> 16);
            out[4 * i + 2] = (byte) (a[i] >> 8);
            out[4 * i + 3] = (byte) a[i];
        }
    }

    static void lut256(byte[] a, byte[] table, byte[] out) {
        for (int i = 0; i < a.length; i++) out[i] = table[(a[i] & 255) % 61]; // all: vectorised
    }

    static void lutInt(byte[] a, int[] table, int[] out) {
        for (int i = 0; i < a.length; i++) out[i] = table[a[i] >> 3 & 31]; // v3 v4: vectorised
    }

    static void lutText(byte[] text, byte[] table, byte[] out) {
        for (int i = 0; i < text.length; i++) out[i] = table[(text[i] - 32) >> 1]; // v3 v4: vectorised
    }

    static int sumStride(int[] a, int off) {
        int s = 0;
        for (int i = 0; i < a.length; i += Math.max(off, 1)) s += a[i];
        return s;
    }

    static void gatherInt(int[] a, int[] idx, int[] out) {
        for (int i = 0; i < a.length; i++) out[i] = a[idx[i]] + 1; // v3 v4: vectorised
    }

    static void rowMax(float[] m, float[] out, int side) {
        for (int r = 0; r < side; r++) { // all: vectorised
            float x = m[r * side];
            for (int c = 1; c < side; c++) x = Math.max(x, m[r * side + c]); // all: vectorised
            out[r] = x;
        }
    }

    static void tri(double[] m, double[] x, int side) {
        for (int r = 0; r < side; r++) for (int c = r + 1; c < side; c++) x[c] -= m[r * side + c] * 0.001; // all: vectorised
    }

    static int pairs(int[] a, int side) {
        int k = 0;
        for (int r = 0; r < side; r++) for (int c = r + 1; c < side; c++) if (a[r] > a[c]) k++; // all: vectorised
        return k;
    }

    static void correlate(short[] a, int[] out, int side) {
        for (int lag = 0; lag < side; lag++) { // all: vectorised
            int s = 0;
            for (int i = 0; i < side; i++) s += a[i] * a[i + lag]; // all: vectorised
            out[lag] = s;
        }
    }

    static void lagF(float[] a, float[] out, int side) {
        for (int lag = 0; lag < side; lag++) {
            float s = 0;
            for (int i = lag; i < side; i++) s += a[i] * a[i - lag];
            out[lag] = s;
        }
    }

    static void ptrMul(float[] a, float[] b, float[] out, int side) {
        for (int r = 0, o = 0; r < side; r++) for (int c = 0; c < side; c++) { // all: vectorised
            float s = 0;
            for (int k = 0, p = c; k < side; k++, p += side) s += a[r * side + k] * b[p]; // all: vectorised
            out[o++] = s;
        }
    }

    static void running(int[] a, int[] out, int side) {
        int p = 0;
        for (int r = 0; r < side; r++) for (int c = 0; c < side; c++) { // all: vectorised
            out[p] = a[p] + r;
            p++;
        }
    }
}
