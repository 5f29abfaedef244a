#include <stdint.h>
#include <stdio.h>

/* Defined in mix.o. An array is a pointer and a length, and the result goes through the last pointer. */
int32_t mix(const int16_t *left, int32_t left_len, const int16_t *right, int32_t right_len, int16_t *out,
            int32_t out_len, int32_t *result);

enum { SAMPLES = 1000 };

int main(void) {
    int16_t left[SAMPLES], right[SAMPLES], out[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        left[i] = (int16_t)(i * 30);
        right[i] = (int16_t)(i * 10);
    }

    int32_t clipped;
    int32_t status = mix(left, SAMPLES, right, SAMPLES, out, SAMPLES, &clipped);
    printf("status %d: out[100] = %d, out[999] = %d, %d samples clipped\n", status, out[100], out[999], clipped);

    status = mix(left, SAMPLES, right, SAMPLES - 1, out, SAMPLES, &clipped);
    printf("status %d with an array that is too short\n", status);
    return 0;
}
