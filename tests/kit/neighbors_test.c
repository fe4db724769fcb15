/* The index against the naive search, and distance tiles against differences. */
#include "support/harness.h"
#include <math.h>
#include <toise/neighbors.h>
#include <toise/random.h>

typedef enum {
    PLAIN,
    TIES,
    TENTHS,
    COPIES,
    SHIFTED,
    TINY,
    HUGE_UNITS,
    OUTLIERS,
    FAR_CLUSTERS,
    MIXED_UNITS,
    UNDERFLOWING,
    OVERFLOWING,
    KINDS
} data_kind;

static int64_t below(int64_t bound)
{
    return toise_random_below(toise_stream(context), bound);
}

static double distort(data_kind kind, double value, int64_t row, int64_t column)
{
    const double values[KINDS] = {
        [PLAIN] = value,
        [TIES] = round(value / 2),
        [TENTHS] = round(value * 3) / 10,
        [COPIES] = (double)((row * row + column) % 7),
        [SHIFTED] = value + 1e8,
        [TINY] = value * 1e-6,
        [HUGE_UNITS] = value * 1e6,
        [OUTLIERS] = row % 11 == 0 ? value * pow(10, (double)(row % 60)) : value,
        [FAR_CLUSTERS] = value + pow(10, (double)(row % 9)),
        [MIXED_UNITS] = value * pow(1e-4, (double)(column % 12)),
        [UNDERFLOWING] = value * 1e-162,
        [OVERFLOWING] = value * (row % 2 ? 1e153 : 1e307),
    };
    return values[kind];
}

/* Past this many rows the columns are correlated, so that the index projects them if they are wide.
 */
enum { MANY_ROWS = 8192, SHARED_FACTORS = 6 };

static toise_matrix awkward(data_kind kind, int64_t rows, int64_t columns)
{
    const toise_matrix x = toise_columns(random_matrix(rows, columns + 1), 0, columns);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t j = columns - 1; rows > MANY_ROWS && j >= SHARED_FACTORS; j--) {
            toise_row(x, i)[j] = toise_row(x, i)[j % SHARED_FACTORS] + toise_row(x, i)[j] / 4;
        }
        for (int64_t j = 0; j < columns; j++) {
            toise_row(x, i)[j] = distort(kind, toise_row(x, i)[j], i, j);
        }
    }
    return x;
}

static double naive_distance2(const double *a, const double *b, int64_t columns)
{
    double sum = 0;
    for (int64_t j = 0; j < columns; j++) {
        const double square = (a[j] - b[j]) * (a[j] - b[j]);
        sum += square;
    }
    return sum;
}

static toise_lookup new_lookup(toise_matrix queries, int64_t k)
{
    return (toise_lookup){.size = sizeof(toise_lookup),
                          .queries = queries,
                          .k = k,
                          .rows = toise_scratch(context, queries.rows * k, sizeof(int64_t)),
                          .distances2 = zeros(queries.rows, k).data};
}

static void naive_search(toise_matrix x, const toise_lookup *lookup)
{
    double *all = zeros(1, x.rows).data;
    for (int64_t q = 0; q < lookup->queries.rows; q++) {
        for (int64_t row = 0; row < x.rows; row++) {
            const bool hidden = lookup->row_tags && lookup->row_tags[row] == lookup->query_tags[q];
            all[row] = hidden ? -1
                              : naive_distance2(toise_row(lookup->queries, q), toise_row(x, row),
                                                x.columns);
        }
        for (int64_t place = q * lookup->k; place < (q + 1) * lookup->k; place++) {
            int64_t best = -1;
            for (int64_t row = 0; row < x.rows; row++) {
                best = all[row] >= 0 && (best < 0 || all[row] < all[best]) ? row : best;
            }
            lookup->rows[place] = best;
            lookup->distances2[place] = best < 0 ? INFINITY : all[best];
            all[best < 0 ? 0 : best] = -1;
        }
    }
}

static const toise_index *index_of(toise_matrix x)
{
    toise_array *array;
    toise_index *index;
    assert_ok(toise_array_wrap(context, x, NULL, &array));
    assert_ok(toise_hold(context, array));
    assert_ok(toise_index_new(context, array, &index));
    assert_ok(toise_hold(context, index));
    return index;
}

/* Half of the queries are among the rows. */
static void compare_searches(data_kind kind, int64_t rows, int64_t columns, int64_t queries,
                             int64_t k, int64_t tag_count)
{
    const toise_mark mark = toise_scratch_mark(context);
    const toise_matrix all = awkward(kind, rows + queries, columns);
    const toise_matrix x = toise_rows(all, queries / 2, rows);
    toise_lookup expected = new_lookup(toise_rows(all, 0, queries), k);
    toise_lookup found = new_lookup(expected.queries, k);
    if (tag_count > 0) {
        int32_t *tags = toise_scratch(context, all.rows, sizeof *tags);
        for (int64_t i = 0; i < all.rows; i++) {
            tags[i] = (int32_t)(i % tag_count);
        }
        found.query_tags = expected.query_tags = tags;
        found.row_tags = expected.row_tags = tags + queries / 2;
    }
    naive_search(x, &expected);
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        assert_ok(toise_index_search(context, index_of(x), &found));
        assert_memory_equal(found.rows, expected.rows, queries * k * sizeof(int64_t));
        assert_memory_equal(found.distances2, expected.distances2, queries * k * sizeof(double));
    }
    assert_ok(toise_rewind(context, mark, TOISE_OK));
}

static void the_search_equals_the_naive_one_on_awkward_data(void **state)
{
    for (data_kind kind = PLAIN; kind < KINDS; kind++) {
        for (int round = 0; round < 12; round++) {
            const int64_t rows = 1 + below(round % 2 ? 130 : 900);
            const int64_t columns = 1 + below(round % 3 ? 6 : 40);
            const int64_t queries = 1 + below(40);
            const int64_t k = 1 + below(round % 4 ? 8 : 90);
            const int64_t tag_counts[] = {0, 0, 1, 2, 1000};
            compare_searches(kind, rows, columns, queries, k, tag_counts[round % 5]);
        }
    }
}

static void the_search_equals_the_naive_one_on_wide_rows(void **state)
{
    compare_searches(PLAIN, 200, 784, 13, 5, 0);
    compare_searches(TIES, 200, 784, 13, 5, 3);
    compare_searches(FAR_CLUSTERS, 200, 784, 13, 5, 0);
}

static void the_search_equals_the_naive_one_on_a_deep_tree_and_many_batches(void **state)
{
    compare_searches(PLAIN, 9000, 3, 500, 3, 0);
    compare_searches(TENTHS, 9000, 4, 500, 2, 9500);
}

static void the_search_equals_the_naive_one_through_principal_axes(void **state)
{
    const data_kind kinds[] = {PLAIN, TIES, SHIFTED, OUTLIERS, FAR_CLUSTERS, MIXED_UNITS};
    for (int i = 0; i < 6; i++) {
        compare_searches(kinds[i], 8300, 192, 14, 5, i % 2 ? 0 : 3);
    }
}

static void bad_searches_are_refused(void **state)
{
    const toise_matrix x = random_matrix(5, 3);
    const toise_index *index = index_of(x);
    toise_lookup lookup = new_lookup(random_matrix(2, 4), 1);
    assert_fails(toise_index_search(context, index, &lookup), TOISE_INVALID, "3 finite");
    lookup = new_lookup(random_matrix(2, 3), 0);
    assert_fails(toise_index_search(context, index, &lookup), TOISE_INVALID, "at least 1");
    lookup = new_lookup(random_matrix(2, 3), 1);
    lookup.queries.data[4] = NAN;
    assert_fails(toise_index_search(context, index, &lookup), TOISE_INVALID, "finite");

    toise_array *array;
    toise_index *refused;
    assert_ok(toise_array_copy(context, lookup.queries, &array));
    assert_fails(toise_index_new(context, array, &refused), TOISE_INVALID, "finite");
    toise_release(array);
}

static void compare_tiles(toise_matrix a, toise_matrix b)
{
    const toise_matrix tile = toise_columns(zeros(a.rows, b.rows + 3), 1, b.rows);
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        assert_ok(toise_distance_tile(context, a, b, tile));
        for (int64_t i = 0; i < a.rows; i++) {
            for (int64_t j = 0; j < b.rows; j++) {
                const double exact = naive_distance2(toise_row(a, i), toise_row(b, j), a.columns);
                assert_true(fabs(toise_row(tile, i)[j] - exact) <= 1e-9 * exact);
            }
        }
    }
}

static void each_distance_of_a_tile_has_nine_right_digits(void **state)
{
    for (data_kind kind = PLAIN; kind < UNDERFLOWING; kind++) {
        const toise_matrix x = awkward(kind, 70, 1 + below(20));
        compare_tiles(toise_rows(x, 0, 41), toise_rows(x, 20, 50));
        compare_tiles(toise_rows(x, 0, 1), x);
    }
    const toise_matrix x = awkward(SHIFTED, 850, 3);
    compare_tiles(x, toise_rows(x, 70, 780));
}

RUN_TESTS(TEST(the_search_equals_the_naive_one_on_awkward_data),
          TEST(the_search_equals_the_naive_one_on_wide_rows),
          TEST(the_search_equals_the_naive_one_on_a_deep_tree_and_many_batches),
          TEST(the_search_equals_the_naive_one_through_principal_axes),
          TEST(bad_searches_are_refused), TEST(each_distance_of_a_tile_has_nine_right_digits));
