/** Other ways to write the loops of each class. */
public class Variations {
    static void satSubBytes(byte[] a, byte[] b, byte[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            int d = (a[i] & 255) - (b[i] & 255);
            out[i] = (byte) (d < 0 ? 0 : d);
        }
    }

    static void satIf(short[] a, short[] b, short[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            int s = a[i] - b[i];
            if (s > 32767) s = 32767;
            else if (s < -32768) s = -32768;
            out[i] = (short) s;
        }
    }

    static void satStores(short[] a, short[] b, short[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            int s = a[i] + b[i];
            if (s >= 32767) out[i] = 32767;
            else if (s <= -32768) out[i] = -32768;
            else out[i] = (short) s;
        }
    }

    static void satInt(int[] a, int[] b, int[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            long s = (long) a[i] + b[i];
            out[i] = (int) Math.max(-2147483648L, Math.min(2147483647L, s));
        }
    }

    static void mulHi(int[] a, int[] b, int[] out) {
        for (int i = 0; i < out.length; i++) out[i] = (int) (((long) a[i] * b[i]) >> 32); // all: vectorised
    }

    static long dotLong(int[] a, int[] b) {
        long s = 0;
        for (int i = 0; i < a.length; i++) s += (long) a[i] * b[i]; // all: vectorised
        return s;
    }

    static long sumInts(int[] a) {
        long s = 0;
        for (int i = 0; i < a.length; i++) s += a[i]; // all: vectorised
        return s;
    }

    static int sadIf(byte[] a, byte[] b) {
        int s = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            int d = (a[i] & 255) - (b[i] & 255);
            if (d < 0) d = -d;
            s += d;
        }
        return s;
    }

    static int sadTern(byte[] a, byte[] b) {
        int s = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            int x = a[i] & 255, y = b[i] & 255;
            s += x > y ? x - y : y - x;
        }
        return s;
    }

    static int sadTwo(byte[] a, byte[] b) {
        int s = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            int x = a[i] & 255, y = b[i] & 255;
            if (x > y) s += x - y;
            else s += y - x;
        }
        return s;
    }

    static int countKey(byte[] a, int key) {
        int c = 0;
        for (int i = 0; i < a.length; i++) if (a[i] == key) c++; // all: vectorised
        return c;
    }

    static int adler(byte[] a) {
        int x = 1, y = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            x += a[i] & 255;
            y += x;
        }
        return y << 16 | x & 65535;
    }

    static int adlerMod(byte[] a) {
        int x = 1, y = 0;
        for (int i = 0; i < a.length; i++) {
            x = (x + (a[i] & 255)) % 65521;
            y = (y + x) % 65521;
        }
        return y << 16 | x;
    }

    static void modBy(long[] a, long[] out, long d) {
        for (int i = 0; i < a.length; i++) out[i] = a[i] % d; // all: vectorised
    }

    static void divShort(short[] a, short[] pos, short[] out) {
        for (int i = 0; i < a.length; i++) out[i] = (short) (a[i] / pos[i]); // all: vectorised
    }

    static void divBytes(byte[] a, byte[] out, int d) {
        for (int i = 0; i < a.length; i++) out[i] = (byte) ((a[i] & 255) / d); // all: vectorised
    }

    static void safeDiv(int[] a, int[] b, int[] out) {
        for (int i = 0; i < a.length; i++) out[i] = b[i] != 0 ? a[i] / b[i] : 0; // all: vectorised
    }

    static int strlen(byte[] text) {
        int i = 0;
        while (i < text.length && text[i] != 0) i++; // all: vectorised
        return i;
    }

    static boolean sorted(int[] a) {
        for (int i = 1; i < a.length; i++) if (a[i - 1] - a[i] == 12345) return false; // all: vectorised
        return true;
    }

    static int flagSearch(int[] a, int key) {
        boolean found = false;
        int i = 0;
        while (!found && i < a.length) { // all: vectorised
            if (a[i] == key) found = true;
            else i++;
        }
        return i;
    }

    static int flagFor(int[] a, int key) {
        int at = -1;
        for (int i = 0; i < a.length && at < 0; i++) if (a[i] == key) at = i; // all: vectorised
        return at;
    }

    static int firstNoBreak(int[] a, int key) {
        int at = -1;
        for (int i = 0; i < a.length; i++) if (at == -1 && a[i] == key) at = i; // all: vectorised
        return at;
    }

    static int twoExits(char[] text, char key) {
        for (int i = 0; i < text.length; i++) { // all: vectorised
            if (text[i] == key) return i;
            if (text[i] > 200) return -2;
        }
        return -1;
    }

    static int budget(int[] pos, int n) {
        int s = 0, i = 0;
        for (; i < n; i++) { // all: vectorised
            s += pos[i] >> 8;
            if (s > 100000000) break;
        }
        return i;
    }

    static int argMinIdx(float[] a) {
        int b = 0;
        for (int i = 1; i < a.length; i++) if (a[i] < a[b]) b = i; // all: vectorised
        return b;
    }

    static int argMaxBytes(byte[] a) {
        int best = -129, at = -1;
        for (int i = 0; i < a.length; i++) if (a[i] > best) { // all: vectorised
            best = a[i];
            at = i;
        }
        return at;
    }

    static int argMaxShortIdx(short[] a) {
        int b = 0;
        for (int i = 1; i < a.length; i++) if (a[i] > a[b]) b = i; // all: vectorised
        return b;
    }

    static int minMaxElse(int[] a) {
        int lo = a[0], hi = a[0];
        for (int i = 1; i < a.length; i++) { // all: vectorised
            if (a[i] < lo) lo = a[i];
            else if (a[i] > hi) hi = a[i];
        }
        return hi - lo;
    }

    static double minIf(double[] a) {
        double m = a[0];
        for (int i = 1; i < a.length; i++) if (a[i] < m) m = a[i]; // all: vectorised
        return m;
    }

    static float maxTern(float[] a) {
        float m = a[0];
        for (int i = 1; i < a.length; i++) m = m > a[i] ? m : a[i]; // all: vectorised
        return m;
    }

    static double maxMath(double[] a) {
        double m = -1e300;
        for (int i = 0; i < a.length; i++) m = Math.max(m, a[i]); // all: vectorised
        return m;
    }

    static int maxProfit(int[] pos) {
        int lo = 1000000, best = 0;
        for (int i = 0; i < pos.length; i++) { // all: vectorised
            lo = Math.min(lo, pos[i]);
            best = Math.max(best, pos[i] - lo);
        }
        return best;
    }

    static int kadane(short[] a) {
        int cur = 0, best = 0;
        for (int i = 0; i < a.length; i++) {
            cur = Math.max(0, cur + a[i]);
            best = Math.max(best, cur);
        }
        return best;
    }

    static void fillForward(int[] a, int[] out) {
        int last = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            if (a[i] > 0) last = a[i];
            out[i] = last;
        }
    }

    static void segSum(int[] a, byte[] flag, int[] out) {
        int s = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            if (flag[i] > 100) s = 0;
            s += a[i];
            out[i] = s;
        }
    }

    static int longestRun(byte[] a) {
        int run = 0, best = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            run = a[i] > 0 ? run + 1 : 0;
            if (run > best) best = run;
        }
        return best;
    }

    static void suffixSum(long[] a) {
        for (int i = a.length - 2; i >= 0; i--) a[i] += a[i + 1]; // all: vectorised
    }

    static void runMaxMem(int[] a) {
        for (int i = 1; i < a.length; i++) if (a[i] < a[i - 1]) a[i] = a[i - 1]; // all: vectorised
    }

    static void runMaxShortMem(short[] a, short[] out) {
        out[0] = a[0];
        for (int i = 1; i < a.length; i++) out[i] = (short) Math.max(out[i - 1], a[i]); // all: vectorised
    }

    static void secondDiff(int[] a, int[] out) {
        int p = 0, q = 0;
        for (int i = 0; i < a.length; i++) { // all: vectorised
            int v = a[i];
            out[i] = v - 2 * p + q;
            q = p;
            p = v;
        }
    }

    static int words(byte[] text) {
        int c = 0;
        boolean in = false;
        for (int i = 0; i < text.length; i++) { // all: vectorised
            if (text[i] == 32) in = false;
            else if (!in) {
                in = true;
                c++;
            }
        }
        return c;
    }

    static int hashBy(int[] a, int m) {
        int h = 1;
        for (int i = 0; i < a.length; i++) h = h * m + a[i]; // all: vectorised
        return h;
    }

    static int hashCond(byte[] text) {
        int h = 0;
        for (int i = 0; i < text.length; i++) if (text[i] != 32) h = h * 31 + text[i]; // all: vectorised
        return h;
    }

    static int hashRot(int[] a) {
        int h = 0;
        for (int i = 0; i < a.length; i++) h = Integer.rotateLeft(h, 5) ^ a[i];
        return h;
    }

    static long polyPow(int[] a, int x) {
        long s = 0, p = 1;
        for (int i = 0; i < a.length; i++) { // v3 v4: vectorised
            s += a[i] * p;
            p *= x;
        }
        return s;
    }

    static int partition(int[] a, int[] lo, int[] hi) {
        int j = 0, k = 0;
        for (int i = 0; i < a.length; i++) { // v3 v4: vectorised
            if (a[i] < 0) lo[j++] = a[i];
            else hi[k++] = a[i];
        }
        return j;
    }

    static int dedupe(byte[] a, byte[] out) {
        int k = 0;
        for (int i = 1; i < a.length; i++) if (a[i] != a[i - 1]) out[k++] = a[i]; // all: vectorised
        return k;
    }

    static int uniqueOut(int[] a, int[] out) {
        int k = 1;
        out[0] = a[0];
        for (int i = 1; i < a.length; i++) if (a[i] != out[k - 1]) out[k++] = a[i];
        return k;
    }

    static int filterLimit(int[] a, int[] out) {
        int k = 0;
        for (int i = 0; i < a.length && k < out.length; i++) if (a[i] > 0) out[k++] = i; // v3 v4: vectorised
        return k;
    }

    static int filterBack(int[] a, int[] out) {
        int k = out.length;
        for (int i = a.length - 1; i >= 0; i--) if (a[i] > 0) out[--k] = a[i]; // v3 v4: vectorised
        return k;
    }

    static int expand(int[] a, int[] b, int[] out) {
        int k = 0;
        for (int i = 0; i < a.length; i++) out[i] = a[i] > 0 ? b[k++] : 0; // all: vectorised
        return k;
    }

    static void upsample(short[] a, short[] out) {
        for (int i = 0; i < out.length; i++) out[i] = a[i / 2]; // all: vectorised
    }

    static void everyOther(int[] a) {
        for (int i = 0; i < a.length; i += 2) a[i] = -a[i]; // v3 v4: vectorised
    }

    static void setAlpha(byte[] a, byte[] out) {
        for (int i = 0; i < a.length / 4; i++) out[4 * i + 3] = a[i]; // v4: vectorised
    }

    static void bigEndian(byte[] a, int[] out) {
        for (int i = 0; i < a.length / 4; i++) out[i] = a[4 * i] << 24 | (a[4 * i + 1] & 255) << 16 | (a[4 * i + 2] & 255) << 8 | a[4 * i + 3] & 255; // all: vectorised
    }

    static void base64(byte[] a, byte[] table, byte[] out) {
        for (int i = 0, j = 0; j + 3 < out.length; i += 3, j += 4) { // all: vectorised
            int v = (a[i] & 255) << 16 | (a[i + 1] & 255) << 8 | a[i + 2] & 255;
            out[j] = table[v >> 18 & 31];
            out[j + 1] = table[v >> 12 & 31];
            out[j + 2] = table[v >> 6 & 31];
            out[j + 3] = table[v & 31];
        }
    }

    static boolean palindrome(byte[] text) {
        for (int i = 0, j = text.length - 1; i < j; i++, j--) if (text[i] - text[j] > 120) return false; // all: vectorised
        return true;
    }

    static void transpose(int[] a, int[] out, int side) {
        for (int r = 0; r < side; r++) for (int c = 0; c < side; c++) out[c * side + r] = a[r * side + c];
    }

    static void matVecF(float[] m, float[] x, float[] out, int side) {
        for (int r = 0; r < side; r++) { // all: vectorised
            float s = 0;
            for (int c = 0; c < side; c++) s += m[r * side + c] * x[c]; // all: vectorised
            out[r] = s;
        }
    }

    static void matMulMem(float[] a, float[] b, float[] out, int side) {
        for (int r = 0; r < side; r++) for (int c = 0; c < side; c++) { // all: vectorised
            out[r * side + c] = 0;
            for (int k = 0; k < side; k++) out[r * side + c] += a[r * side + k] * b[k * side + c]; // all: vectorised
        }
    }

    static void colSumsRow(double[] m, double[] out, int side) {
        for (int r = 0; r < side; r++) for (int c = 0; c < side; c++) out[c] += m[r * side + c]; // all: vectorised
    }

    static void conv2(float[] in, float[] w, float[] out, int side) {
        for (int y = 0; y < side - 2; y++) for (int x = 0; x < side - 2; x++) { // all: vectorised
            float s = 0;
            for (int j = 0; j < 3; j++) for (int k = 0; k < 3; k++) s += in[(y + j) * side + x + k] * w[j * 3 + k]; // all: vectorised
            out[y * side + x] = s;
        }
    }

    static void conv2v(float[] in, float[] w, float[] out, int side, int off) {
        for (int y = 0; y < side - off; y++) for (int x = 0; x < side - off; x++) { // all: vectorised
            float s = 0;
            for (int j = 0; j < off; j++) for (int k = 0; k < off; k++) s += in[(y + j) * side + x + k] * w[j * off + k]; // all: vectorised
            out[y * side + x] = s;
        }
    }

    static void polyEval(double[] x, double[] c, double[] out, int taps) {
        for (int i = 0; i < x.length; i++) { // all: vectorised
            double s = 0;
            for (int t = taps - 1; t >= 0; t--) s = s * x[i] + c[t]; // all: vectorised
            out[i] = s;
        }
    }

    static void nearest(float[] x, float[] c, int[] out, int taps) {
        for (int i = 0; i < x.length; i++) { // all: vectorised
            float best = 1e30f;
            int at = 0;
            for (int t = 0; t < taps; t++) { // all: vectorised
                float d = Math.abs(x[i] - c[t]);
                if (d < best) {
                    best = d;
                    at = t;
                }
            }
            out[i] = at;
        }
    }

    static void escape(float[] x, float[] y, int[] out) {
        for (int i = 0; i < x.length; i++) { // all: vectorised
            float a = 0, b = 0;
            int k = 0;
            while (k < 20 && a * a + b * b < 4f) { // all: vectorised
                float t = a * a - b * b + x[i];
                b = 2f * a * b + y[i];
                a = t;
                k++;
            }
            out[i] = k;
        }
    }

    static void integral(int[] a, int[] out, int side) {
        for (int y = 1; y < side; y++) {
            int s = 0;
            for (int x = 0; x < side; x++) { // all: vectorised
                s += a[y * side + x];
                out[y * side + x] = out[(y - 1) * side + x] + s;
            }
        }
    }

    static void edges(int[] a, int[] out) {
        for (int i = 0; i < a.length; i++) { // all: vectorised
            int l = i > 0 ? a[i - 1] : 0, r = i < a.length - 1 ? a[i + 1] : 0;
            out[i] = l + r;
        }
    }

    static void clampIdx(float[] a, float[] out) {
        for (int i = 0; i < a.length; i++) out[i] = a[Math.max(i - 1, 0)] + a[Math.min(i + 1, a.length - 1)]; // all: vectorised
    }

    static void rotate(int[] a, int[] out, int off) {
        for (int i = 0; i < a.length; i++) out[i] = a[(i + off) % a.length]; // all: vectorised
    }

    static void xorKey(byte[] a, byte[] b, byte[] out, int taps) {
        for (int i = 0; i < a.length; i++) out[i] = (byte) (a[i] ^ b[i % taps]); // all: vectorised
    }

    static double sumSqrt(double[] pos) {
        double s = 0;
        for (int i = 0; i < pos.length; i++) s += Math.sqrt(pos[i]); // all: vectorised
        return s;
    }

    static void scatter(int[] a, int[] idx, int[] out) {
        for (int i = 0; i < a.length; i++) out[idx[i]] = a[i];
    }

    static void window(int[] a, int[] out, int taps) {
        int s = 0;
        for (int i = taps; i < a.length; i++) { // all: vectorised
            s += a[i] - a[i - taps];
            out[i] = s / taps;
        }
    }

    static void varDist(int[] a, int taps) {
        for (int i = taps; i < a.length; i++) a[i] += a[i - taps]; // all: vectorised
    }

    static int sum4(int[] a) {
        int s0 = 0, s1 = 0, s2 = 0, s3 = 0;
        for (int i = 0; i + 3 < a.length; i += 4) { // all: vectorised
            s0 += a[i];
            s1 += a[i + 1];
            s2 += a[i + 2];
            s3 += a[i + 3];
        }
        return s0 + s1 + s2 + s3;
    }

    static float dot4(float[] a, float[] b) {
        float s0 = 0, s1 = 0, s2 = 0, s3 = 0;
        for (int i = 0; i + 3 < a.length; i += 4) { // all: vectorised
            s0 += a[i] * b[i];
            s1 += a[i + 1] * b[i + 1];
            s2 += a[i + 2] * b[i + 2];
            s3 += a[i + 3] * b[i + 3];
        }
        return s0 + s1 + s2 + s3;
    }

    static void packBits(byte[] a, byte[] out) {
        for (int i = 0; i < a.length / 8; i++) { // all: vectorised
            int v = 0;
            for (int k = 0; k < 8; k++) v |= (a[8 * i + k] & 1) << k; // all: vectorised
            out[i] = (byte) v;
        }
    }
}
