/* The median, in linear time. */
#include <toise/kit/statistics.h>

#include <math.h>
#include <toise/random.h>

/* Hoare's selection: moves the value of this rank to its place, and none that is larger before it.
 * Drawn pivots keep the time linear on any order of the values. */
static void select_rank(int64_t count, double *values, int64_t rank)
{
    toise_random random = toise_random_from(0);
    int64_t low = 0;
    int64_t high = count - 1;
    while (low < high) {
        const double pivot = values[low + toise_random_below(&random, high - low + 1)];
        int64_t left = low;
        int64_t right = high;
        while (left <= right) {
            while (values[left] < pivot) {
                left++;
            }
            while (pivot < values[right]) {
                right--;
            }
            if (left <= right) {
                const double moved = values[left];
                values[left++] = values[right];
                values[right--] = moved;
            }
        }
        low = right < rank ? left : low;
        high = rank < left ? right : high;
    }
}

double toise_median(int64_t count, double *values)
{
    const int64_t middle = count / 2;
    select_rank(count, values, middle);
    double before = values[(count - 1) / 2];
    for (int64_t i = 0; i < middle; i++) {
        before = fmax(before, values[i]);
    }
    return before / 2 + values[middle] / 2;
}
