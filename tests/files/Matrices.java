/** Nests whose outer loop goes across the lanes. A matrix is flat, with `side` rows and columns. */
public class Matrices {
    static void timesVector(float[] matrix, float[] vector, float[] out, int side) {
        for (int r = 0; r < side; r++) { // all: vectorised
            float sum = 0;
            for (int c = 0; c < side; c++) sum += matrix[r * side + c] * vector[c]; // v2: !pinsrd; v3 v4: !vpinsrd
            out[r] = sum;
        }
    }

    static void mixedWidths(float[] left, double[] right, double[] out, int side) {
        for (int r = side - 1; r >= 0; r--) { // v3 v4: vectorised
            double sum = 0;
            for (int c = 1; c < side; c++) sum = sum * 0.5 + left[r * side + c - 1] * right[r * side + c] + c;
            out[r] = sum;
        }
    }

    static void twoPasses(float[] matrix, float[] out, int side) {
        for (int r = 0; r < side; r++) { // all: vectorised
            float sum = 0, squares = 0;
            for (int c = 0; c < side; c++) sum += matrix[r * side + c];
            for (int c = 0; c < side; c++) squares += (matrix[r * side + c] - sum) * matrix[r * side + c];
            out[r] = squares;
        }
    }

    static void blockPeaks(float[] a, float[] out) {
        for (int block = 0; block < a.length / 14; block++) { // v3 v4: vectorised
            float peak = 0;
            for (int j = 0; j < 14; j++) peak = Math.max(peak, a[block * 14 + j]); // v3 v4: !vpinsrd
            out[block] = peak;
        }
    }

    static void blockEdges(byte[] a, short[] b, byte[] out) {
        for (int block = a.length / 17 - 1; block >= 0; block--) {
            int sum = 0;
            for (int j = 0; j < 16; j++) sum = sum * 3 + a[block * 17 + j + 1] + b[block * 17 + j];
            out[block] = (byte) (sum + a[block * 17]);
            b[block * 17 + 3] = (short) sum;
        }
    }

    static void transpose(int[] matrix, int[] out, int side) {
        for (int r = 0; r < side; r++) { // all: vectorised
            for (int c = 0; c < side; c++) out[c * side + r] = matrix[r * side + c];
        }
    }

    static void transposeAlongOutput(double[] matrix, double[] out, int side) {
        for (int r = 0; r < side; r++) {
            for (int c = 0; c < side; c++) out[r * side + c] = matrix[c * side + r];
        }
    }

    static void sumDownColumns(float[] matrix, float[] out, int side) {
        for (int c = 0; c < side; c++) { // all: vectorised
            float sum = 0;
            for (int r = 0; r < side; r++) {
                sum += matrix[r * side + c];
                out[r * side + c] = sum;
            }
        }
    }

    static void scaleColumns(int[] matrix, int[] factors, int side) {
        for (int c = 0; c < side; c++) { // all: vectorised
            for (int r = 0; r < side; r++) matrix[r * side + c] *= factors[c];
        }
    }

    static void columnsThatMeet(int[] matrix, int[] out, int side) {
        for (int c = 0; c < side; c++) {
            for (int r = 0; r < side; r++) out[r * (side / 2) + c] = matrix[r * side + c];
        }
    }

    static void someColumns(int[] matrix, int[] chosen, int side) {
        for (int c = 0; c < side; c++) { // all: "it contains a loop"
            if (chosen[c] > 0) {
                for (int r = 0; r < side; r++) matrix[r * side + c] = r;
            }
        }
    }

    static void paddedFilter(float[] signal, float[] weights, float[] out, int taps) {
        for (int i = 0; i < signal.length; i++) { // all: vectorised
            float sum = 0;
            for (int t = 0; t < taps; t++) {
                int j = i + t - taps / 2;
                if (j >= 0 && j < signal.length) sum += signal[j] * weights[t];
            }
            out[i] = sum;
        }
    }
}
