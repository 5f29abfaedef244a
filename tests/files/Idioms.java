/** Java's int arithmetic on narrow values becomes one narrow instruction. */
public class Idioms {
    static void saturate(short[] a, short[] b, short[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = (short) Math.min(Math.max(a[i] + b[i], -32768), 32767); // v2: paddsw; v3 v4: vpaddsw, !vpaddd
        }
    }

    static void almostSaturate(short[] a, short[] b, short[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = (short) Math.min(Math.max(a[i] + b[i], -32769), 32767); // v2: !paddsw; v3 v4: !vpaddsw
        }
    }

    static void darken(byte[] a, byte[] b, byte[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = (byte) Math.max((a[i] & 255) - (b[i] & 255), 0); // v2: psubusb; v3 v4: vpsubusb
        }
    }

    static void average(byte[] a, byte[] b, byte[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = (byte) ((a[i] & 255) + (b[i] & 255) + 1 >> 1); // v2: pavgb; v3 v4: vpavgb
        }
    }

    static void highProduct(short[] a, short[] b, short[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = (short) (a[i] * b[i] >> 16); // v2: pmulhw; v3 v4: vpmulhw, !vpmulld
        }
    }

    static int dot(short[] a, short[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += a[i] * b[i]; // all: vectorised; v2: pmaddwd; v3 v4: vpmaddwd
        return sum;
    }

    static int distance(byte[] a, byte[] b) {
        int sum = 0;
        for (int i = 0; i < a.length; i++) sum += Math.abs((a[i] & 255) - (b[i] & 255)); // v2: psadbw; v3 v4: vpsadbw
        return sum;
    }

    static void sevenths(int[] a, int[] out) {
        for (int i = 0; i < out.length; i++) { // all: vectorised
            out[i] = a[i] / 7; // all: !idiv; v2: pmuldq; v3 v4: vpmuldq
        }
    }

    static long bestStretch(int[] gains, long[] costs) {
        int gain = 0;
        long debt = 0, best = 0;
        for (int i = 0; i < gains.length; i++) {
            gain = Math.max(0, gain + gains[i]); // all: cmovs
            debt = Math.max(debt - costs[i], 0); // all: cmovs
            best = best * 3 ^ gain ^ debt;
        }
        return best;
    }

    static void biasRows(int[] matrix, int[] bias, int side) {
        for (int r = 0; r < side; r++) {
            for (int c = 0; c < side; c++) matrix[r * side + c] += bias[c]; // all: vectorised; v4: !kmovq
        }
    }

    static void accumulateRows(short[] matrix, int side) {
        for (int r = 1; r < side; r++) {
            for (int c = 0; c < side; c++) matrix[r * side + c] += matrix[(r - 1) * side + c]; // all: vectorised
        }
    }

    static double sumPositive(double[] a) {
        double sum = -0.0;
        for (double value : a) {
            if (value > 0.5) sum += value;
            else if (value < -0.5) sum -= value;
        }
        return sum;
    }

    static void echo(float[] dry, float[] out, int taps) {
        for (int i = 0; i < dry.length; i++) out[i] = i >= taps ? dry[i] + dry[i - taps] : dry[i]; // all: vectorised
    }

    static void byCase(int[] a, int[] out) {
        for (int i = 0; i < a.length; i++) { // all: vectorised
            switch (a[i] & 3) {
                case 0: out[i] = 7; break;
                case 1: out[i] = 11; break;
                case 2: out[i] = a[i]; break;
                default: out[i] = 0;
            }
        }
    }

    static void gamma(byte[] a, byte[] out) {
        for (int i = 0; i < a.length; i++) out[i] = (byte) (Math.sqrt((a[i] & 255) / 255.0) * 255); // all: vectorised
    }

    static int countVowels(byte[] text) {
        int count = 0;
        for (byte c : text) { // all: vectorised
            if (c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' || c == 'y' || c == 'A' || c == 'E') count++;
        }
        return count;
    }

    static int indexOfPattern(byte[] text, byte[] pattern, int taps) {
        for (int i = 0; i + taps <= text.length; i++) { // all: vectorised
            int j = 0;
            while (j < taps && text[i + j] == pattern[j]) j++;
            if (j == taps) return i;
        }
        return -1;
    }

    static int countRepeats(char[] same1, char[] same2, int taps) {
        int count = 0;
        positions:
        for (int i = 0; i <= same1.length - taps; i++) { // all: vectorised
            for (int j = 0; j < taps; j++) if ((same1[i + j] & 1) != (same2[j] & 1)) continue positions;
            count++;
        }
        return count;
    }

    static int markPatterns(int[] a, int[] pattern, int[] out, int taps) {
        int count = 0;
        for (int i = 0; i < a.length - taps; i++) {
            boolean matches = true;
            for (int j = 0; j < taps; j++) {
                if (a[i + j] != pattern[j]) {
                    matches = false;
                    break;
                }
            }
            if (matches) out[count++] = i;
        }
        return count;
    }

    static void cycleKey(byte[] a, byte[] key, int taps) {
        for (int i = 0, k = 0; i < a.length; i++) {
            a[i] ^= key[k];
            if (++k == taps) k = 0;
        }
    }

    static int merge(int[] a, int[] b, int[] out) {
        int half = out.length / 2, i = 0, j = 0, k = 0;
        while (i < half && j < half) {
            if (a[i] <= b[j]) out[k++] = a[i++];
            else out[k++] = b[j++];
        }
        return k;
    }
}
