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
}
