/* The learner `index` against the naive search: scanned, through trees, and with added rows. */
#include "support/harness.h"
#include <math.h>
#include <stdlib.h>
#include <toise/file.h>
#include <toise/random.h>
#include <toise/rows.h>

typedef enum { FLOATS, DOUBLES, TIES, SHIFTED, OUTLIERS, TINY, FEW_FACTORS, KINDS } data_kind;

enum { K = 4, FACTORS = 5 };

static toise_matrix draw(data_kind kind, int64_t rows, int64_t columns)
{
    const toise_matrix x = random_matrix(rows, columns);
    for (int64_t i = 0; i < rows; i++) {
        double *row = toise_row(x, i);
        for (int64_t j = 0; j < columns; j++) {
            const double values[KINDS] = {
                [FLOATS] = row[j],
                [DOUBLES] = row[j],
                [TIES] = round(row[j] / 3),
                [SHIFTED] = row[j] + 1e6,
                [OUTLIERS] = i % 11 == 0 ? row[j] * pow(10, (double)(i % 37)) : row[j],
                [TINY] = row[j] * 1e-30,
                [FEW_FACTORS] = j < FACTORS ? row[j] : row[j % FACTORS] + row[j] / 4,
            };
            row[j] = kind == DOUBLES ? values[kind] : (float)values[kind];
        }
    }
    return x;
}

static const toise_model *index_of(toise_matrix x)
{
    return fit_model("index", data_from(x, NULL));
}

static toise_model *reloaded(const toise_model *model)
{
    char *bytes;
    size_t size;
    toise_model *copy;
    assert_ok(toise_model_to_bytes(context, model, &bytes, &size));
    assert_ok(toise_hold(context, bytes));
    assert_ok(toise_model_from_bytes(context, bytes, size, &copy));
    assert_ok(toise_hold(context, copy));
    return copy;
}

/* Searches for all the queries, and compares the answers to the first few with the naive ones. */
static void assert_exact(const toise_model *model, toise_matrix x, toise_matrix queries)
{
    enum { COMPARED = 12 };
    int64_t *rows = toise_scratch(context, queries.rows * K, sizeof *rows);
    double *distances = zeros(queries.rows, K).data;
    double *all = zeros(1, x.rows).data;
    assert_ok(toise_neighbors(context, model, queries, K, rows, distances));
    for (int64_t q = 0; q < queries.rows && q < COMPARED; q++) {
        for (int64_t row = 0; row < x.rows; row++) {
            all[row] = 0;
            for (int64_t j = 0; j < x.columns; j++) {
                const double difference = toise_row(queries, q)[j] - toise_row(x, row)[j];
                const double square = difference * difference;
                all[row] += square;
            }
        }
        for (int64_t place = q * K; place < (q + 1) * K; place++) {
            int64_t best = 0;
            for (int64_t row = 1; row < x.rows; row++) {
                best = all[row] < all[best] ? row : best;
            }
            assert_int_equal(rows[place], best);
            assert_true(distances[place] == sqrt(all[best]));
            all[best] = INFINITY;
        }
    }
}

/* One query, a few, enough for products, enough for a tree, and then one again. The first six are
 * not among the rows. */
static void assert_always_exact(data_kind kind, int64_t rows, int64_t columns)
{
    const int64_t counts[] = {1, 9, 20, 300, 1};
    const toise_mark mark = toise_scratch_mark(context);
    const toise_matrix all = draw(kind, rows + 6, columns);
    const toise_matrix x = toise_rows(all, 6, rows);
    const toise_model *model = reloaded(index_of(x));
    for (int i = 0; i < 5; i++) {
        assert_exact(model, x, toise_rows(all, 0, counts[i]));
    }
    assert_ok(toise_rewind(context, mark, TOISE_OK));
}

static void the_search_is_exact_however_many_queries_come(void **state)
{
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        for (data_kind kind = FLOATS; kind < FEW_FACTORS; kind++) {
            assert_always_exact(kind, 1800, 37);
        }
    }
    assert_always_exact(TIES, 22000, 3);
    assert_always_exact(FLOATS, 8200, 192);
    assert_always_exact(FEW_FACTORS, 8200, 192);
}

static void added_rows_are_found_and_older_models_stay_as_they_were(void **state)
{
    enum { FIRST = 2000, STEPS = 150 };
    const toise_matrix all = draw(FLOATS, 12000, 40);
    const toise_model *models[STEPS + 1] = {index_of(toise_rows(all, 0, FIRST))};
    int64_t counts[STEPS + 1] = {FIRST};
    toise_row(all, FIRST + 3)[0] = 0.1; /* It is no float. */
    for (int i = 0; i < STEPS; i++) {
        const int64_t added = i % 50 == 49 ? 2500 : 1 + i % 3;
        toise_model *next;
        assert_ok(toise_model_with_rows(context, models[i],
                                        data_from(toise_rows(all, counts[i], added), NULL), &next));
        assert_ok(toise_hold(context, next));
        models[i + 1] = next;
        counts[i + 1] = counts[i] + added;
    }
    for (int i = 0; i <= STEPS; i += 25) {
        const toise_matrix x = toise_rows(all, 0, counts[i]);
        assert_exact(models[i], x, toise_rows(all, counts[i] - 6, 100));
        assert_exact(reloaded(models[i]), x, toise_rows(all, FIRST, 6));
    }
}

static void floats_take_four_bytes_when_loaded_searched_and_extended(void **state)
{
    const toise_matrix x = draw(FLOATS, 8200, 192);
    const toise_data *row = data_from(toise_rows(x, 0, 1), NULL);
    const double float_bytes = 4 * 8200 * 192;
    char *bytes;
    size_t size;
    toise_model *model;
    toise_model *extended;
    assert_ok(toise_model_to_bytes(context, index_of(x), &bytes, &size));
    assert_true((double)size < 1.2 * float_bytes);
    int64_t *rows = toise_scratch(context, 300, sizeof *rows);
    double *distances = zeros(1, 300).data;
    const int64_t before = toise_memory_used(context);
    assert_ok(toise_model_from_bytes(context, bytes, size, &model));
    assert_ok(toise_neighbors(context, model, toise_rows(x, 0, 300), 1, rows, distances));
    assert_ok(toise_model_with_rows(context, model, row, &extended));
    assert_true((double)(toise_memory_used(context) - before) < 1.4 * float_bytes);
    toise_release(extended);
    toise_release(model);

    toise_model *refused;
    bytes[size / 3] ^= 1;
    assert_fails(toise_model_from_bytes(context, bytes, size, &refused), TOISE_INVALID, "damaged");
    toise_release(bytes);
}

RUN_TESTS(TEST(the_search_is_exact_however_many_queries_come),
          TEST(added_rows_are_found_and_older_models_stay_as_they_were),
          TEST(floats_take_four_bytes_when_loaded_searched_and_extended));
