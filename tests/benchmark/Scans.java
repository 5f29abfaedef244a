/** Each element from those before it. */
public class Scans {
    static long offsets(int[] sizes, long[] out) {
        long next = 0;
        for (int k = 0; k < sizes.length; k++) {
            out[k] = next;
            next += sizes[k];
        }
        return next;
    }

    static void parity(byte[] bits, byte[] out) {
        byte state = 0;
        for (int k = 0; k < bits.length; k++) {
            state ^= bits[k];
            out[k] = state;
        }
    }

    static void cheapestFromHere(int[] prices, int[] out) {
        int least = Integer.MAX_VALUE;
        for (int k = prices.length - 1; k >= 0; k--) {
            if (prices[k] < least) least = prices[k];
            out[k] = least;
        }
    }

    static void integrate(short[] steps, short[] out) {
        for (int t = 1; t < out.length; t++) out[t] = (short) (steps[t] + out[t - 1]);
    }

    static void wordNumbers(byte[] text, int[] out) {
        int word = 0;
        for (int k = 0; k < text.length; k++) {
            if (text[k] == ' ') word++;
            out[k] = word;
        }
    }

    static void emphasize(float[] samples) {
        float last = 0;
        for (int t = 0; t < samples.length; t++) {
            float now = samples[t];
            samples[t] = now - 0.97f * last;
            last = now;
        }
    }

    static int runs(char[] text) {
        int count = 0, last = -1;
        for (int k = 0; k < text.length; k++) {
            if (last != text[k]) count++;
            last = text[k];
        }
        return count;
    }

    static void unfilterRow(byte[] row) {
        for (int p = 4; p < row.length; p++) row[p] = (byte) (row[p - 4] + row[p]);
    }

    static void lagThree(int[] state, int[] input) {
        for (int k = 0; k + 3 < state.length; k++) state[k + 3] = state[k] ^ input[k];
    }
}
