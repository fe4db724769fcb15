/* Sorts and ranks the cells of a column. Every fit does so for each column, and this quicksort
 * takes a fraction of qsort's time. */
#include "model/columns.h"

#include <toise/random.h>

enum { FEW_CELLS = 16 }; /* So many are sorted by insertion. */

static bool precedes(table_cell a, table_cell b)
{
    return (a.value < b.value) | (!(a.value > b.value) & (a.item < b.item));
}

/* Moves to the front the cells that precede the last, and that one after them. Returns their count.
 * No branch depends on a comparison, since it would be mispredicted half the time. */
static int64_t partition(int64_t count, table_cell *cells)
{
    const table_cell pivot = cells[count - 1];
    int64_t front = 0;
    for (int64_t i = 0; i < count; i++) {
        const table_cell next = cells[i];
        cells[i] = cells[front];
        cells[front] = next;
        front += precedes(next, pivot);
    }
    return front;
}

static void sort_by_insertion(int64_t count, table_cell *cells)
{
    for (int64_t i = 1; i < count; i++) {
        const table_cell next = cells[i];
        int64_t place = i;
        for (; place > 0 && precedes(next, cells[place - 1]); place--) {
            cells[place] = cells[place - 1];
        }
        cells[place] = next;
    }
}

/* Pivots are drawn by a hash, so that no order of the cells is slow. */
void sort_cells(int64_t count, table_cell *cells)
{
    while (count > FEW_CELLS) {
        table_cell *drawn = &cells[toise_mix((uint64_t)count, 0) % (uint64_t)count];
        const table_cell pivot = *drawn;
        *drawn = cells[count - 1];
        cells[count - 1] = pivot;
        const int64_t front = partition(count, cells);
        sort_cells(front, cells);
        cells += front + 1;
        count -= front + 1;
    }
    sort_by_insertion(count, cells);
}

int64_t end_of_ties(int64_t count, const table_cell *cells, int64_t first)
{
    int64_t end = first + 1;
    while (end < count && cells[end].value == cells[first].value) {
        end++;
    }
    return end;
}

void rank_cells(int64_t count, const table_cell *cells, double *ranks)
{
    for (int64_t first = 0, end; first < count; first = end) {
        end = end_of_ties(count, cells, first);
        for (int64_t i = first; i < end; i++) {
            ranks[cells[i].item] = (double)(first + end - 1) / 2;
        }
    }
}
