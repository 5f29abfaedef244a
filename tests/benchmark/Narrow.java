/** Arithmetic that Java does in int, on values that need fewer bits. */
public class Narrow {
    static void brighten(byte[] pixels, byte[] out) {
        for (int p = 0; p < pixels.length; p++) out[p] = (byte) Math.min((pixels[p] & 255) + 40, 255);
    }

    static void cancelNoise(short[] signal, short[] noise) {
        for (int t = signal.length - 1; t >= 0; t--) {
            int d = signal[t] - noise[t];
            if (d > 32767) d = 32767;
            else if (d < -32768) d = -32768;
            signal[t] = (short) d;
        }
    }

    static void midpoint(char[] left, char[] right, char[] out) {
        for (int k = 0; k < out.length; k++) out[k] = (char) ((1 + right[k] + left[k]) >> 1);
    }

    static void applyGain(short[] samples, short[] gain, short[] out) {
        for (int t = 0; t < out.length; t++) out[t] = (short) ((gain[t] * samples[t] + 16384) >> 15);
    }

    static void motion(byte[] before, byte[] after, byte[] out) {
        for (int p = 0; p < out.length; p++) {
            int x = before[p] & 255, y = after[p] & 255;
            out[p] = (byte) (x > y ? x - y : y - x);
        }
    }

    static long sumSamples(short[] samples) {
        long total = 0;
        for (int t = 0; t < samples.length; t++) total = samples[t] + total;
        return total;
    }

    static int neuron(byte[] inputs, byte[] weights, int bias) {
        int total = bias;
        for (int k = 0; k < inputs.length; k++) total += weights[k] * (inputs[k] & 255);
        return total;
    }

    static int squaredError(byte[] one, byte[] other) {
        int total = 0;
        for (int p = 0; p < one.length; p++) {
            int d = (one[p] & 255) - (other[p] & 255);
            total += d * d;
        }
        return total;
    }

    static int countDigits(char[] text) {
        int digits = 0;
        for (int k = 0; k < text.length; k++) digits += text[k] >= '0' && text[k] <= '9' ? 1 : 0;
        return digits;
    }
}
