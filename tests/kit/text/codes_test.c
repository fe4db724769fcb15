/* The codes of texts, against a TF-IDF of strings and dense linear algebra; and their laws. */
#include "texts.h"

enum { FOLDS = 5, MOST_TERMS = 600, LONGEST = 100 };

/* The solver stops when its residual is a thousandth of the first; the error is a few times that.
 */
#define SOLVED 1e-2

static const char *const words[] = {"card",   "cards", "lost", "stolen", "fee", "fees",   "a",
                                    "refund", "to",    "pin",  "what?",  "10",  "top-up", "banana"};

static const char **random_texts(int64_t count)
{
    toise_random *random = toise_stream(context);
    const char **texts = (const char **)scratch(count, sizeof *texts);
    for (int64_t i = 0; i < count; i++) {
        texts[i] = "";
        for (int64_t k = 2 + toise_random_below(random, 6); k > 0; k--) {
            const char *word = words[toise_random_below(random, sizeof words / sizeof words[0])];
            assert_ok(toise_sprintf(context, &texts[i], "%s%s ", texts[i], word));
        }
    }
    return texts;
}

/* Point c tells whether the text has word c, through noise. */
static toise_text_problem problem_of(int64_t count, const char **texts, int64_t columns,
                                     double noise)
{
    const toise_matrix points = random_matrix(count, columns);
    int32_t *folds = scratch(count, sizeof *folds);
    for (int64_t i = 0; i < count; i++) {
        folds[i] = (int32_t)(i % FOLDS);
        for (int64_t c = 0; c < columns; c++) {
            double *point = &toise_row(points, i)[c];
            *point = noise * *point + (strstr(texts[i], words[c]) != NULL);
        }
    }
    return (toise_text_problem){
        .cells = cells_of(count, texts), .points = points, .folds = folds, .fold_count = FOLDS};
}

/* ---- The direct computation. A term is a string that starts with its kind, 'w' or 'g'. ---- */

static void count_term(toise_map *terms, char kind, const char *start, size_t length, double *row)
{
    char term[LONGEST];
    snprintf(term, sizeof term, "%c%.*s", kind, (int)length, start);
    assert_ok(toise_map_set(context, terms, term, toise_nil()));
    assert_true(toise_map_count(terms) <= MOST_TERMS);
    row[toise_map_find(terms, term)]++;
}

static void count_terms(toise_map *terms, const char *text, double *row)
{
    const char *last = NULL;
    for (const char *at = text; *at; at++) {
        const size_t length = strcspn(at, " ?-");
        if (length > 0) {
            count_term(terms, 'w', at, length, row);
            if (last) {
                char pair[LONGEST];
                snprintf(pair, sizeof pair, "%.*s %.*s", (int)strcspn(last, " ?-"), last,
                         (int)length, at);
                count_term(terms, 'w', pair, strlen(pair), row);
            }
            last = at;
        }
        at += length;
    }
    for (const char *at = text; *at; at += strcspn(at, " ") + 1) {
        char padded[LONGEST];
        snprintf(padded, sizeof padded, " %.*s ", (int)strcspn(at, " "), at);
        for (size_t n = 3; n <= 4; n++) {
            for (size_t i = 0; i + n <= strlen(padded); i++) {
                count_term(terms, 'g', padded + i, n, row);
            }
        }
    }
}

/* The features of all the texts, with the frequencies of the first `training`. */
static toise_matrix direct_features(int64_t count, const char **texts, int64_t training)
{
    toise_map *terms = new_map();
    toise_matrix x = zeros(count, MOST_TERMS);
    for (int64_t i = 0; i < count; i++) {
        count_terms(terms, texts[i], toise_row(x, i));
    }
    x.columns = toise_map_count(terms);
    const toise_matrix lengths2 = zeros(count, 2);
    for (int64_t j = 0; j < x.columns; j++) {
        double frequency = 0;
        for (int64_t i = 0; i < training; i++) {
            frequency += toise_row(x, i)[j] > 0;
        }
        const double idf = 1 + log((1 + (double)training) / (1 + fmax(frequency, 1)));
        for (int64_t i = 0; i < count; i++) {
            double *value = &toise_row(x, i)[j];
            *value = *value > 0 ? (1 + log(*value)) * idf : 0;
            toise_row(lengths2, i)[toise_map_key(terms, j)[0] == 'g'] += *value * *value;
        }
    }
    for (int64_t i = 0; i < count; i++) {
        for (int64_t j = 0; j < x.columns; j++) {
            toise_row(x, i)[j] /= sqrt(toise_row(lengths2, i)[toise_map_key(terms, j)[0] == 'g']);
        }
    }
    return x;
}

/* Each row's prediction of the centred points by the fit without `fold`, and their mean. */
static toise_matrix direct_ridge(toise_matrix x, toise_matrix points, int64_t fold, double ridge,
                                 double *mean)
{
    int64_t *rows = scratch(points.rows, sizeof *rows);
    int64_t count = 0;
    for (int64_t i = 0; i < points.rows; i++) {
        rows[count] = i;
        count += i % FOLDS != fold;
    }
    const toise_matrix a = zeros(count, x.columns);
    const toise_matrix y = zeros(count, points.columns);
    toise_gather(x, rows, a);
    toise_gather(points, rows, y);
    for (int64_t k = 0; k < count * y.columns; k++) {
        mean[k % y.columns] += y.data[k] / (double)count;
    }
    toise_subtract_row(y, mean, y);
    const toise_matrix normal = zeros(x.columns, x.columns);
    const toise_matrix coefficients = zeros(x.columns, y.columns);
    const toise_matrix predictions = zeros(x.rows, y.columns);
    toise_gram(context, TOISE_ATB, a, normal);
    toise_add_diagonal(normal, ridge);
    toise_multiply(context, TOISE_ATB, a, y, coefficients);
    assert_ok(toise_solve(context, normal, coefficients));
    toise_multiply(context, TOISE_AB, x, coefficients, predictions);
    return predictions;
}

/* The largest ridge whose error on fold 0, after the best scaling, is within 2 % of the least. */
static double direct_choice(toise_matrix x, toise_matrix points)
{
    double least = INFINITY;
    double chosen = 0;
    for (int power = -1; power <= 2; power++) {
        double *mean = zeros(1, points.columns).data;
        toise_matrix all = direct_ridge(x, points, 0, pow(4, power), mean);
        toise_matrix held_out = points;
        all.rows = held_out.rows = points.rows / FOLDS;
        all.stride = held_out.stride = points.columns * FOLDS;
        const toise_matrix guess = zeros(all.rows, all.columns);
        const toise_matrix truth = zeros(all.rows, all.columns);
        toise_copy(all, guess);
        toise_subtract_row(held_out, mean, truth);
        const int64_t size = all.rows * all.columns;
        const double scale = toise_dot(context, size, guess.data, truth.data) /
                             toise_dot(context, size, guess.data, guess.data);
        toise_scale(context, size, fmax(scale, 0), guess.data);
        const double error = toise_distance2(context, size, guess.data, truth.data);
        least = fmin(least, error);
        chosen = error <= 1.02 * least ? pow(4, power) : chosen;
    }
    return chosen;
}

/* Returns the ridge that it expected. */
static double check_regression(int64_t columns, double noise)
{
    enum { TRAINING = 80, COUNT = 90 };
    const char **texts = random_texts(COUNT);
    texts[7] = "lost once ";
    texts[11] = texts[10];
    texts[COUNT - 1] = "card never seen ";
    toise_text_problem problem = problem_of(TRAINING, texts, columns, noise);
    const toise_matrix x = direct_features(COUNT, texts, TRAINING);
    const double ridge = direct_choice(x, problem.points);
    const toise_matrix left_out = zeros(TRAINING, columns);
    const toise_matrix average = zeros(COUNT, columns);
    for (int64_t fold = 0; fold < FOLDS; fold++) {
        const toise_matrix predictions =
            direct_ridge(x, problem.points, fold, ridge, zeros(1, columns).data);
        toise_add_scaled(context, COUNT * columns, 1.0 / FOLDS, predictions.data, average.data);
        for (int64_t i = fold; i < TRAINING; i += FOLDS) {
            toise_copy(toise_rows(predictions, i, 1), toise_rows(left_out, i, 1));
        }
    }
    for (toise_isa isa = TOISE_ISA_REFERENCE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
        const fitted model = fit(problem);
        assert_matrix_near(model.codes, left_out, SOLVED);
        assert_matrix_near(transform(model, cells_of(COUNT, texts)), average, SOLVED);
    }
    return ridge;
}

static void the_codes_are_a_ridge_regression_without_the_rows_fold(void **state)
{
    check_regression(1, 0.3);
    assert_true(check_regression(7, 0) < check_regression(7, 2));
}

static void the_axes_are_the_singular_vectors_of_the_features(void **state)
{
    enum { COUNT = 60, AXES = 3 };
    const char **texts = random_texts(COUNT);
    const toise_matrix x = direct_features(COUNT, texts, COUNT);
    const toise_matrix gram = zeros(COUNT, COUNT);
    const toise_matrix found = zeros(COUNT, COUNT);
    const toise_matrix vectors = zeros(COUNT, COUNT);
    double values[COUNT];
    toise_gram(context, TOISE_ABT, x, gram);
    assert_ok(toise_eigen(context, gram, values, vectors));

    /* Enough axes keep every inner product, and those beyond the rank are zero. */
    toise_text_problem problem = {.cells = cells_of(COUNT, texts), .axes = COUNT + 2};
    const toise_matrix all = fit(problem).codes;
    toise_gram(context, TOISE_ABT, all, found);
    assert_matrix_near(found, gram, 1e-4);
    assert_matrix_near(toise_columns(all, COUNT, 2), zeros(COUNT, 2), 0);

    problem.axes = AXES;
    const toise_matrix leading = fit(problem).codes;
    for (int64_t a = 0; a < AXES; a++) {
        double along = 0;
        for (int64_t i = 0; i < COUNT; i++) {
            along += toise_row(vectors, COUNT - 1 - a)[i] * toise_row(leading, i)[a];
        }
        assert_near(along * along, values[COUNT - 1 - a], 1e-4);
    }
}

/* ---- Laws ---- */

static void no_code_depends_on_the_points_of_its_fold(void **state)
{
    enum { COUNT = 100, FOLD = 3 };
    const toise_text_problem problem = problem_of(COUNT, random_texts(COUNT), 4, 0);
    const toise_matrix before = fit(problem).codes;
    /* Too small a change to move the choice of the ridge, which all the folds share. */
    for (int64_t i = FOLD; i < COUNT; i += FOLDS) {
        toise_row(problem.points, i)[0] += 0.01;
    }
    const toise_matrix after = fit(problem).codes;
    for (int64_t i = 0; i < COUNT; i++) {
        assert_int_equal(*toise_row(before, i) == *toise_row(after, i), i % FOLDS == FOLD);
    }
}

static void a_weight_counts_as_that_many_copies_in_any_unit(void **state)
{
    enum { COUNT = 60, MOST_COPIES = 3 };
    const char **texts = random_texts(COUNT);
    texts[0] = "weightless words ";
    toise_text_problem weighted = problem_of(COUNT, texts, 2, 0.3);
    weighted.axes = 3;
    double weights[COUNT];
    int64_t rows[MOST_COPIES * COUNT];
    int32_t folds[MOST_COPIES * COUNT];
    int64_t count = 0;
    for (int i = 0; i < COUNT; i++) {
        weights[i] = i % (MOST_COPIES + 1);
        for (int copy = 0; copy < i % (MOST_COPIES + 1); copy++) {
            folds[count] = weighted.folds[i];
            rows[count++] = i;
        }
    }
    const toise_text_problem copied = {.cells = zeros(count, 1),
                                       .points = zeros(count, 2),
                                       .folds = folds,
                                       .fold_count = FOLDS,
                                       .axes = 3};
    toise_gather(weighted.cells, rows, copied.cells);
    toise_gather(weighted.points, rows, copied.points);
    const fitted expected = fit(copied);
    weighted.weights = weights;
    for (int unit = 0; unit < 3; unit++) {
        const fitted model = fit(weighted);
        const toise_matrix codes = zeros(count, model.codes.columns);
        toise_gather(model.codes, rows, codes);
        assert_matrix_near(codes, expected.codes, 1e-9);
        assert_matrix_near(transform(model, weighted.cells), transform(expected, weighted.cells),
                           1e-9);
        toise_scale(context, COUNT, unit == 0 ? 0x1p-100 : 0x1p300, weights);
    }
}

static void any_number_of_threads_gives_the_same_bits(void **state)
{
    enum { COUNT = 4000 };
    const char **texts = random_texts(COUNT);
    for (int64_t columns = 1; columns <= 5; columns += 4) {
        toise_text_problem problem = problem_of(COUNT, texts, columns, 0.3);
        problem.axes = 12;
        assert_ok(toise_configure(context, "threads", "1"));
        const fitted alone = fit(problem);
        assert_ok(toise_configure(context, "threads", "3"));
        const fitted shared = fit(problem);
        assert_matrix_near(shared.codes, alone.codes, 0);
        assert_true(toise_value_hash(toise_map_value(shared.state), 0) ==
                    toise_value_hash(toise_map_value(alone.state), 0));
    }
}

/* Random letters that have ever more terms, and one word that tells the point. */
static void the_model_stays_small_and_keeps_the_common_words(void **state)
{
    enum { COUNT = 1000, LETTERS = 250, AXES = 12 };
    const char **texts = (const char **)scratch(COUNT, sizeof *texts);
    for (int i = 0; i < COUNT; i++) {
        char letters[2 * LETTERS + 1] = {0};
        for (int64_t k = 0; k < LETTERS; k++) {
            letters[2 * k] = (char)(0xd8 + toise_random_below(toise_stream(context), 4));
            letters[2 * k + 1] = (char)(0xa1 + toise_random_below(toise_stream(context), 10));
        }
        assert_ok(toise_sprintf(context, &texts[i], "%s %s", i % 2 ? "card" : "lost", letters));
    }
    toise_text_problem problem = problem_of(COUNT, texts, 1, 0);
    problem.axes = AXES;
    const fitted model = fit(problem);
    const toise_matrix coefficients = toise_map_get(model.state, "coefficients").array->matrix;
    assert_in_range(coefficients.rows * coefficients.columns * 8, 10000000, 25000000);
    for (int i = 0; i < COUNT; i++) {
        assert_int_equal(*toise_row(model.codes, i) > 0, i % 2);
    }
}

static void a_column_too_large_to_learn_from_is_coded_whole(void **state)
{
    enum { COUNT = 120, PADDING = 100000 };
    const char **texts = (const char **)scratch(COUNT, sizeof *texts);
    for (int i = 0; i < COUNT; i++) {
        assert_ok(toise_sprintf(context, &texts[i], "%s%*d", i % 2 ? "card" : "lost", PADDING, i));
    }
    const toise_text_problem problem = problem_of(COUNT, texts, 1, 0);
    const fitted model = fit(problem);
    const toise_matrix as_new = transform(model, problem.cells);
    int unseen = 0;
    for (int i = 0; i < COUNT; i++) {
        assert_near(model.codes.data[i], i % 2 - 0.5, 0.3);
        unseen += model.codes.data[i] == as_new.data[i];
    }
    assert_in_range(unseen, 1, COUNT / 2);
}

/* ---- Bad input ---- */

static void a_bad_problem_is_refused(void **state)
{
    const toise_text_problem good = problem_of(6, random_texts(6), 1, 0);
    toise_text_problem bad = good;
    toise_map *map = NULL;
    assert_fails(toise_text_fit(context, &bad, zeros(6, 2), &map), TOISE_INVALID, "needs room");
    bad.fold_count = 17;
    assert_fails(toise_text_fit(context, &bad, zeros(6, 1), &map), TOISE_INVALID, "1 to 16 folds");
    bad.fold_count = 4;
    assert_fails(toise_text_fit(context, &bad, zeros(6, 1), &map), TOISE_INVALID, "row 5 is in");
    bad = good;
    bad.weights = zeros(1, 6).data;
    assert_fails(toise_text_fit(context, &bad, zeros(6, 1), &map), TOISE_INVALID, "some weight");
    bad = good;
    bad.cells = zeros(6, 1);
    assert_fails(toise_text_fit(context, &bad, zeros(6, 1), &map), TOISE_INVALID, "no text");
    assert_fails(toise_text_transform(context, fit(good).coder, good.cells, zeros(6, 2)),
                 TOISE_INVALID, "needs room");
}

static void a_damaged_state_is_refused(void **state)
{
    static const struct {
        const char *key;
        double value;
    } damages[] = {{"buckets", -1}, {"buckets", 0.5}, {"buckets", 2e6},       {"buckets", 1e18},
                   {"idf", 0},      {"idf", 1e300},   {"coefficients", 1e300}};
    const fitted model = fit(problem_of(6, random_texts(6), 1, 0));
    toise_text_coder *coder = NULL;
    for (size_t i = 0; i < sizeof damages / sizeof damages[0]; i++) {
        double *entry = toise_map_get(model.state, damages[i].key).array->matrix.data;
        const double sound = *entry;
        *entry = damages[i].value;
        assert_fails(toise_text_open(context, model.state, &coder), TOISE_INVALID, damages[i].key);
        *entry = sound;
    }
    assert_ok(toise_map_set_matrix(context, model.state, "coefficients", zeros(1, 1)));
    assert_fails(toise_text_open(context, model.state, &coder), TOISE_INVALID, "coefficients");
}

RUN_TESTS(TEST(the_codes_are_a_ridge_regression_without_the_rows_fold),
          TEST(the_axes_are_the_singular_vectors_of_the_features),
          TEST(no_code_depends_on_the_points_of_its_fold),
          TEST(a_weight_counts_as_that_many_copies_in_any_unit),
          TEST(any_number_of_threads_gives_the_same_bits),
          TEST(the_model_stays_small_and_keeps_the_common_words),
          TEST(a_column_too_large_to_learn_from_is_coded_whole), TEST(a_bad_problem_is_refused),
          TEST(a_damaged_state_is_refused));
