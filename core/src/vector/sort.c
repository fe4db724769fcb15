/* A quicksort of keyed rows. Every fit sorts each column, and this takes a fraction of qsort's
 * time. */
#include <toise/sort.h>

#include <toise/random.h>

enum { FEW_ROWS = 16 }; /* So many are sorted by insertion. */

static bool precedes(toise_keyed_row a, toise_keyed_row b)
{
    return (a.key < b.key) | (!(a.key > b.key) & (a.row < b.row));
}

/* Moves to the front the rows that precede the last, and that one after them. Returns their count.
 * No branch depends on a comparison, since it would be mispredicted half the time. */
static int64_t partition(int64_t count, toise_keyed_row *rows)
{
    const toise_keyed_row pivot = rows[count - 1];
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const toise_keyed_row next = rows[i];
        rows[i] = rows[front];
        rows[front] = next;
        front += precedes(next, pivot);
    }
    return front;
}

static void sort_by_insertion(int64_t count, toise_keyed_row *rows)
{
    for (int64_t i = 1; i < count; i++) {
        const toise_keyed_row next = rows[i];
        int64_t place = i;
        for (; place > 0 && precedes(next, rows[place - 1]); place--) {
            rows[place] = rows[place - 1];
        }
        rows[place] = next;
    }
}

/* Pivots are drawn by a hash, so that no order of the rows is slow. */
void toise_sort_rows(int64_t count, toise_keyed_row *rows)
{
    while (count > FEW_ROWS) {
        toise_keyed_row *drawn = &rows[toise_mix((uint64_t)count, 0) % (uint64_t)count];
        const toise_keyed_row pivot = *drawn;
        *drawn = rows[count - 1];
        rows[count - 1] = pivot;
        const int64_t front = partition(count, rows);
        toise_sort_rows(front, rows);
        rows += front + 1;
        count -= front + 1;
    }
    sort_by_insertion(count, rows);
}

void toise_rank_rows(int64_t count, const toise_keyed_row *rows, double *ranks)
{
    for (int64_t first = 0, end; first < count; first = end) {
        end = toise_end_of_ties(count, rows, first);
        for (int64_t i = first; i < end; i++) {
            ranks[rows[i].row] = (double)(first + end - 1) / 2;
        }
    }
}
