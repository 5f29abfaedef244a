/** Interleaved, unrolled, two-ended and indexed accesses. */
public class Groups {
    static void zip(float[] xs, float[] ys, float[] points) {
        for (int k = 0; k < points.length / 2; k++) {
            points[k * 2 + 1] = ys[k];
            points[k * 2] = xs[k];
        }
    }

    static void swapRedAndBlue(byte[] in, byte[] out) {
        for (int p = 0; p + 3 < in.length; p += 4) {
            out[p] = in[p + 2];
            out[p + 1] = in[p + 1];
            out[p + 2] = in[p];
            out[p + 3] = in[p + 3];
        }
    }

    static void squaredLengths(float[] xyz, float[] out) {
        for (int k = 0, at = 0; at + 2 < xyz.length; k++, at += 3) {
            out[k] = xyz[at] * xyz[at] + xyz[at + 1] * xyz[at + 1] + xyz[at + 2] * xyz[at + 2];
        }
    }

    static void toMono(short[] stereo, short[] mono) {
        for (int t = 0; 2 * t + 1 < stereo.length; t++) mono[t] = (short) ((stereo[2 * t] + stereo[2 * t + 1]) >> 1);
    }

    static long sumByTwos(long[] values) {
        long even = 0, odd = 0;
        for (int k = 0; k < values.length - 1; k += 2) {
            even += values[k];
            odd += values[k + 1];
        }
        return even ^ odd;
    }

    static void mirror(byte[] row) {
        int last = row.length - 1;
        for (int p = 0; p < row.length / 2; p++) {
            byte held = row[last - p];
            row[last - p] = row[p];
            row[p] = held;
        }
    }

    static void toHex(byte[] digits, byte[] in, byte[] out) {
        for (int k = 0; k < out.length / 2; k++) {
            out[2 * k] = digits[(in[k] >> 4) & 15];
            out[2 * k + 1] = digits[in[k] & 15];
        }
    }

    static void palette(int[] colours, byte[] pixels, int[] out) {
        for (int p = 0; p < out.length; p++) out[p] = colours[pixels[p] & 7];
    }

    static long sumIndexed(int[] values, int[] idx) {
        long total = 0;
        for (int k = 0; k < idx.length; k++) total += values[idx[k]];
        return total;
    }
}
