/** Linear recurrences in wrapping integers. */
public class Linear {
    static int timesThirtyThree(byte[] text) {
        int hash = 5381;
        for (int k = 0; k < text.length; k++) hash = (hash << 5) + hash + text[k];
        return hash;
    }

    static long wideHash(int[] words) {
        long hash = 1125899906842597L;
        for (int k = 0; k < words.length; k++) hash = words[k] + hash * 1000003;
        return hash;
    }

    static int evaluate(int[] coefficients, int x) {
        int value = 0;
        for (int k = coefficients.length - 1; k >= 0; k--) value = value * x + coefficients[k];
        return value;
    }

    static long noise(short[] out, long seed) {
        for (int t = 0; t < out.length; t++) {
            seed = 6364136223846793005L * seed + 1442695040888963407L;
            out[t] = (short) (seed >> 48);
        }
        return seed;
    }

    static void powers(int[] out, int base) {
        int power = 1;
        for (int k = 0; k < out.length; k++) {
            out[k] = power;
            power *= base;
        }
    }

    static void scramble(byte[] message, int state) {
        for (int k = 0; k < message.length; k++) {
            message[k] ^= (byte) (state >> 16);
            state = 12345 + 1103515245 * state;
        }
    }

    static void prefixHashes(char[] text, int[] out) {
        int hash = 0;
        for (int k = 0; k < text.length; k++) {
            hash = hash * 131 - text[k];
            out[k] = hash;
        }
    }

    static int weighted(short[] digits) {
        int total = 0, weight = 1;
        for (int k = 0; k < digits.length; k++) {
            total += weight * digits[k];
            weight = weight * 7;
        }
        return total;
    }
}
