/** Loops in loops. A matrix is flat, with `side` rows and columns. */
public class Nested {
    static void convolve(double[] signal, double[] kernel, double[] out, int taps) {
        for (int t = taps; t < out.length; t++) {
            double sum = 0;
            for (int lag = 0; lag < taps; lag++) sum = sum + kernel[lag] * signal[t - lag];
            out[t] = sum;
        }
    }

    static void fixedPointFilter(short[] signal, short[] kernel, short[] out, int taps) {
        for (int t = 0; t + taps <= out.length; t++) {
            int sum = 0;
            for (int lag = 0; lag < taps; lag++) sum += signal[lag + t] * kernel[lag];
            out[t] = (short) (sum >> 15);
        }
    }

    static void windowMax(int[] values, int[] out) {
        for (int k = 0; k < values.length - 6; k++) {
            int most = values[k];
            for (int ahead = 1; ahead < 7; ahead++) most = Math.max(most, values[k + ahead]);
            out[k] = most;
        }
    }

    static void vectorTimesMatrix(float[] vector, float[] matrix, float[] out, int side) {
        for (int column = 0; column < side; column++) {
            float sum = 0;
            for (int row = 0; row < side; row++) sum += matrix[column + side * row] * vector[row];
            out[column] = sum;
        }
    }

    static void product(double[] left, double[] right, double[] out, int side) {
        for (int row = 0; row < side; row++) {
            for (int column = 0; column < side; column++) {
                double sum = 0;
                for (int k = 0; k < side; k++) sum += right[side * k + column] * left[side * row + k];
                out[side * row + column] = sum;
            }
        }
    }

    static void accumulateProduct(int[] left, int[] right, int[] out, int side) {
        for (int row = 0; row < side; row++) {
            for (int k = 0; k < side; k++) {
                int factor = left[row * side + k];
                for (int column = 0; column < side; column++) out[row * side + column] += factor * right[k * side + column];
            }
        }
    }

    static void rowSums(byte[] image, int[] out, int side) {
        for (int y = 0; y < side; y++) {
            int sum = 0;
            for (int x = 0; x < side; x++) sum += image[y * side + x] & 255;
            out[y] = sum;
        }
    }

    static void diffuse(float[] grid, float[] out, int side) {
        for (int y = 1; y + 1 < side; y++) {
            for (int x = 1; x + 1 < side; x++) {
                float around = grid[(y - 1) * side + x] + grid[(y + 1) * side + x] + grid[y * side + x - 1] + grid[y * side + x + 1];
                out[y * side + x] = 0.25f * around;
            }
        }
    }
}
