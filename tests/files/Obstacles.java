/** Loops that stay scalar, each with its reason. */
public class Obstacles {
    static float orderedSum(float[] a) {
        float sum = 0;
        for (float value : a) sum += value; // all: "another order would round differently"
        return sum;
    }

    static int mixing(int[] a) {
        int hash = 1;
        for (int value : a) hash = (hash ^ value) * 77; // all: "cannot be regrouped"
        return hash;
    }

    static int halvings(int x) {
        int steps = 0;
        while (x > 1) { // all: "nothing bounds the number of iterations"
            x >>= 1;
            steps++;
        }
        return steps;
    }

    static void tally(int[] idx, int[] counts) {
        for (int at : idx) counts[at]++; // all: "two iterations may write one element"
    }
}
