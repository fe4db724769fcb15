#include "support/harness.h"
#include <math.h>
#include <toise/kit/trees.h>

typedef struct {
    toise_matrix x;
    toise_bins bins;
    toise_tree_rules rules;
    toise_random random;
    toise_growth growth;
} example;

/* Columns of 2, 7 and many values in turn; every fourth has gaps. */
static toise_matrix mixed_columns(int64_t rows, int64_t columns)
{
    const toise_matrix x = random_matrix(rows, columns);
    for (int64_t i = 0; i < rows; i++) {
        for (int64_t c = 0; c < columns; c++) {
            double *cell = &toise_row(x, i)[c];
            *cell = c % 3 == 0 ? *cell > 1 : c % 3 == 1 ? round(fmax(-3, fmin(*cell, 3))) : *cell;
            *cell = c % 4 == 2 && toise_random_below(toise_stream(context), 5) == 0 ? NAN : *cell;
        }
    }
    return x;
}

/* Random gradients, and weights of 0, 1 or 2. */
static void pose(example *self, toise_matrix x, int64_t most_bins, toise_tree_rules rules)
{
    toise_edges edges;
    toise_floats weights;
    *self = (example){.x = x, .rules = rules};
    assert_ok(toise_find_edges(context, x, most_bins, &edges));
    assert_ok(toise_bin_rows(context, edges, x, &self->bins));
    assert_ok(toise_scratch_floats(context, 1, self->bins.stride, &weights));
    assert_ok(
        toise_scratch_floats(context, rules.outputs, self->bins.stride, &self->growth.gradients));
    self->growth.weights = weights.data;
    for (int64_t i = 0; i < x.rows; i++) {
        weights.data[i] = (float)toise_random_below(toise_stream(context), 3);
        for (int64_t k = 0; k < rules.outputs; k++) {
            toise_floats_row(self->growth.gradients, k)[i] =
                weights.data[i] * (float)toise_random_normal(toise_stream(context));
        }
    }
}

static toise_tree grow(example *self)
{
    const toise_histogram_layout *layout = NULL;
    toise_grower *grower = NULL;
    self->random = toise_random_from(1);
    self->growth.random = &self->random;
    assert_ok(toise_lay_out_bins(context, &self->bins, &layout));
    assert_ok(toise_grower_new(context, layout, &self->rules, &grower));
    assert_ok(toise_grow_tree(context, grower, &self->growth));
    return self->growth.tree;
}

/* From the row's own numbers, and not its bins. */
static bool moves(toise_edges edges, toise_cut cut, const double *row)
{
    const int64_t edge = edges.starts[cut.column] + cut.last_bin - 1;
    if (isnan(row[cut.column])) {
        return cut.gaps_move;
    }
    return edge < edges.starts[cut.column + 1] && row[cut.column] > edges.values[edge];
}

static int64_t walk(toise_edges edges, toise_tree tree, const double *row)
{
    int64_t leaf = 0;
    for (int64_t k = 0; k < tree.cut_count; k++) {
        leaf = tree.cuts[k].leaf == leaf && moves(edges, tree.cuts[k], row) ? k + 1 : leaf;
    }
    return leaf;
}

/* The gain of a cut by its formula, or 0 if a side is too light. */
static double gain_of(const example *self, const int64_t *leaves, toise_cut cut)
{
    double weights[2] = {0};
    double sums[TOISE_MOST_SEARCHED][2] = {{0}};
    for (int64_t i = 0; i < self->x.rows; i++) {
        if (leaves[i] == cut.leaf) {
            const bool side = moves(self->bins.edges, cut, toise_row(self->x, i));
            weights[side] += self->growth.weights[i];
            for (int64_t k = 0; k < self->rules.outputs; k++) {
                sums[k][side] += toise_floats_row(self->growth.gradients, k)[i];
            }
        }
    }
    const double ridge = self->rules.ridge;
    double gain = 0;
    for (int64_t k = 0; k < self->rules.outputs; k++) {
        gain += pow(sums[k][0], 2) / (weights[0] + ridge) +
                pow(sums[k][1], 2) / (weights[1] + ridge) -
                pow(sums[k][0] + sums[k][1], 2) / (weights[0] + weights[1] + ridge);
    }
    return fmin(weights[0], weights[1]) >= self->rules.least_weight ? gain : 0;
}

static double best_gain(const example *self, const int64_t *leaves, int32_t leaf_count)
{
    const int64_t *starts = self->bins.edges.starts;
    double best = 0;
    for (int32_t leaf = 0; leaf < leaf_count; leaf++) {
        for (int32_t c = 0; c < self->x.columns; c++) {
            for (int64_t bin = 1; bin <= starts[c + 1] - starts[c] + 1; bin++) {
                best = fmax(best, gain_of(self, leaves, (toise_cut){leaf, c, (uint8_t)bin, false}));
                best = fmax(best, gain_of(self, leaves, (toise_cut){leaf, c, (uint8_t)bin, true}));
            }
        }
    }
    return best;
}

static void each_cut_is_the_best_of_all(void **state)
{
    enum { ROWS = 130 };
    for (int round = 0; round < 24; round++) {
        if (!use_isa((toise_isa)(round % 4))) {
            continue;
        }
        example self;
        pose(&self, mixed_columns(ROWS, 3 + round), 20,
             (toise_tree_rules){.outputs = 1 + round / 4,
                                .searched_outputs = TOISE_MOST_SEARCHED,
                                .leaves = 6,
                                .least_weight = 4,
                                .ridge = 0.5});
        const toise_tree tree = grow(&self);
        assert_int_equal(tree.cut_count, 5);
        int64_t leaves[ROWS] = {0};
        for (int32_t k = 0; k < tree.cut_count; k++) {
            assert_near(gain_of(&self, leaves, tree.cuts[k]), best_gain(&self, leaves, k + 1),
                        1e-5);
            for (int64_t i = 0; i < ROWS; i++) {
                leaves[i] =
                    walk(self.bins.edges, (toise_tree){k + 1, tree.cuts}, toise_row(self.x, i));
            }
        }
    }
}

static void check_leaves(const example *self)
{
    const toise_tree tree = self->growth.tree;
    double unplaced = 0;
    for (int64_t i = 0; i < self->x.rows; i++) {
        unplaced += self->growth.weights[i];
    }
    for (int64_t l = 0; l <= tree.cut_count; l++) {
        const toise_leaf leaf = self->growth.leaves[l];
        double weight = 0;
        double gradient = 0;
        for (int64_t i = 0; i < leaf.count; i++) {
            assert_int_equal(walk(self->bins.edges, tree, toise_row(self->x, leaf.rows[i])), l);
            weight += self->growth.weights[leaf.rows[i]];
            gradient += self->growth.gradients.data[leaf.rows[i]];
        }
        assert_near(leaf.weight, weight, 0);
        if (self->rules.outputs == 1) {
            assert_near(leaf.gradient, gradient, 1e-3);
        }
        assert_true(weight >= self->rules.least_weight);
        unplaced -= weight;
    }
    assert_near(unplaced, 0, 0);
}

/* The widest has many panels, and no room to keep each leaf's histogram. */
static void the_tree_is_the_same_on_every_instruction_set_and_with_threads(void **state)
{
    const int64_t shapes[][3] = {{700, 9, 1}, {700, 40, 20}, {300, 3000, 1}};
    for (int s = 0; s < 3; s++) {
        example self;
        pose(&self, mixed_columns(shapes[s][0], shapes[s][1]), TOISE_MOST_BINS,
             (toise_tree_rules){.outputs = shapes[s][2],
                                .searched_outputs = 5,
                                .leaves = 24,
                                .depth = 8,
                                .least_weight = 2,
                                .column_share = 0.5,
                                .tried_cuts = 7});
        assert_true(use_isa(TOISE_ISA_REFERENCE));
        assert_ok(toise_configure(context, "threads", "1"));
        const toise_tree expected = grow(&self);
        check_leaves(&self);
        assert_ok(toise_configure(context, "threads", "2"));
        for (toise_isa isa = TOISE_ISA_BASELINE; isa <= TOISE_ISA_AVX512 && use_isa(isa); isa++) {
            const toise_tree tree = grow(&self);
            assert_int_equal(tree.cut_count, expected.cut_count);
            for (int64_t i = 0; i < self.x.rows; i++) {
                assert_int_equal(walk(self.bins.edges, tree, toise_row(self.x, i)),
                                 walk(self.bins.edges, expected, toise_row(self.x, i)));
            }
        }
    }
}

static toise_map *saved(const example *self)
{
    toise_map *map = new_map();
    toise_tree tree = self->growth.tree;
    assert_ok(toise_save_trees(context, &(toise_trees){self->bins.edges, 1, &tree}, map));
    return map;
}

static void a_saved_tree_gives_new_rows_the_leaves_of_their_numbers(void **state)
{
    const int64_t sizes[] = {1, 2, 17, 33, 64, 65, TOISE_SMALL_TREE};
    for (int round = 0; round < 28; round++) {
        if (!use_isa((toise_isa)(round % 4))) {
            continue;
        }
        example self;
        pose(&self, mixed_columns(900, 7), TOISE_MOST_BINS,
             (toise_tree_rules){.outputs = 1, .searched_outputs = 1, .leaves = sizes[round / 4]});
        const toise_tree tree = grow(&self);
        assert_int_equal(tree.cut_count + 1, sizes[round / 4]);
        toise_trees *opened = NULL;
        assert_ok(toise_open_trees(context, saved(&self), 7, TOISE_SMALL_TREE, &opened));
        assert_ok(toise_hold(context, opened));
        const toise_matrix x = mixed_columns(1 + 23 * round, 7);
        x.data[0] = NAN; /* In a column that had no gap. */
        toise_bins bins;
        toise_floats values;
        toise_floats sums;
        assert_ok(toise_bin_rows(context, opened->edges, x, &bins));
        assert_ok(toise_scratch_floats(context, 2, tree.cut_count + 1, &values));
        assert_ok(toise_scratch_floats(context, 2, bins.stride, &sums));
        for (int64_t l = 0; l <= tree.cut_count; l++) {
            toise_floats_row(values, 1)[l] = (float)l;
        }
        toise_add_tree(context, &bins, opened->trees[0], values, sums);
        toise_add_tree(context, &bins, opened->trees[0], values, sums);
        for (int64_t i = 0; i < x.rows; i++) {
            assert_near(toise_floats_row(sums, 1)[i],
                        2 * (double)walk(self.bins.edges, tree, toise_row(x, i)), 0);
        }
    }
}

static void keep_leaves(void *state, int64_t tree, const int32_t *leaves)
{
    const toise_matrix *kept = state;
    for (int64_t i = 0; i < kept->columns; i++) {
        toise_row(*kept, tree)[i] = leaves[i];
    }
}

/* Few rows walk down a tree, and more are sifted, in one strip or several. */
static void a_batch_of_any_size_reaches_the_leaves_of_its_numbers(void **state)
{
    const int64_t sizes[] = {1, 2, 64, 65, TOISE_SMALL_TREE, TOISE_SMALL_TREE + 1, 513};
    const int64_t batches[] = {1, 9, 511, 512, 1025};
    for (int round = 0; round < 28; round++) {
        if (!use_isa((toise_isa)(round % 4))) {
            continue;
        }
        example self;
        pose(&self, mixed_columns(1500, 7), TOISE_MOST_BINS,
             (toise_tree_rules){.outputs = 1, .searched_outputs = 1, .leaves = sizes[round / 4]});
        const toise_tree tree = grow(&self);
        toise_trees *opened = NULL;
        toise_linked_trees *linked = NULL;
        assert_ok(toise_open_trees(context, saved(&self), 7, TOISE_MOST_LEAVES, &opened));
        assert_ok(toise_hold(context, opened));
        assert_ok(toise_link_trees(context, opened, &linked));
        assert_ok(toise_hold(context, linked));
        for (size_t b = 0; b < sizeof batches / sizeof *batches; b++) {
            const toise_matrix x = mixed_columns(batches[b], 7);
            x.data[0] = NAN; /* In a column that had no gap. */
            toise_bins bins;
            toise_matrix found = random_matrix(1, x.rows);
            assert_ok(toise_bin_rows(context, linked->edges, x, &bins));
            assert_ok(toise_visit_leaves(context, linked, &bins, keep_leaves, &found));
            for (int64_t i = 0; i < x.rows; i++) {
                assert_near(found.data[i], (double)walk(self.bins.edges, tree, toise_row(x, i)), 0);
            }
        }
    }
}

/* Any cuts, also those that move only the gaps, or nothing. */
static toise_tree random_tree(toise_edges edges, int64_t cut_count, toise_cut *cuts)
{
    toise_random *random = toise_stream(context);
    for (int64_t k = 0; k < cut_count; k++) {
        const int64_t c = toise_random_below(random, edges.columns);
        const int64_t bin = toise_random_below(random, edges.starts[c + 1] - edges.starts[c] + 1);
        cuts[k] = (toise_cut){(int32_t)toise_random_below(random, k + 1), (int32_t)c,
                              (uint8_t)(bin + 1), toise_random_below(random, 2)};
    }
    return (toise_tree){cut_count, cuts};
}

static void check_sums(const toise_trees *trees, toise_matrix values, const toise_tree_sum *sum,
                       toise_matrix x)
{
    toise_floats sums[TOISE_ISA_AVX512 + 1];
    int isas = 0;
    for (; isas <= TOISE_ISA_AVX512 && use_isa((toise_isa)isas); isas++) {
        assert_ok(toise_sum_trees(context, sum, x, &sums[isas]));
    }
    for (int64_t i = 0; i < x.rows; i++) {
        float expected[2] = {0};
        for (int64_t t = 0, first = 0; t < trees->count; first += trees->trees[t++].cut_count + 1) {
            const int64_t leaf = first + walk(trees->edges, trees->trees[t], toise_row(x, i));
            expected[0] += (float)toise_row(values, 0)[leaf];
            expected[1] += (float)toise_row(values, 1)[leaf];
        }
        for (int isa = 0; isa < isas; isa++) {
            assert_near(toise_floats_row(sums[isa], 0)[i], expected[0], 0);
            assert_near(toise_floats_row(sums[isa], 1)[i], expected[1], 0);
        }
    }
}

static void a_sum_of_trees_is_the_same_for_any_batch_and_width(void **state)
{
    enum { TREES = 70 };
    static toise_cut cuts[TREES][TOISE_SMALL_TREE];
    const int64_t widths[] = {3, 17, 128, 129};
    const int64_t batches[] = {1, 4, 13, 530};
    for (int w = 0; w < 4; w++) {
        toise_tree each[TREES];
        toise_trees trees = {.count = TREES, .trees = each};
        assert_ok(toise_find_edges(context, mixed_columns(600, widths[w]), TOISE_MOST_BINS,
                                   &trees.edges));
        int64_t leaf_count = 0;
        for (int t = 0; t < TREES; t++) {
            each[t] = random_tree(trees.edges, t + 1 < TREES ? t : TOISE_SMALL_TREE - 1, cuts[t]);
            leaf_count += each[t].cut_count + 1;
        }
        const toise_matrix values = random_matrix(2, leaf_count);
        toise_map *map = new_map();
        toise_tree_sum *sum = NULL;
        assert_ok(toise_save_trees(context, &trees, map));
        assert_ok(toise_map_set_matrix(context, map, "leaves", values));
        assert_ok(toise_open_tree_sum(context, map, widths[w], 2, &sum));
        assert_ok(toise_hold(context, sum));
        for (int b = 0; b < 4; b++) {
            check_sums(&trees, values, sum, mixed_columns(batches[b], widths[w]));
        }
        check_sums(&trees, values, sum, random_matrix(70, widths[w])); /* Without gaps. */
    }
}

static void damaged_trees_are_refused(void **state)
{
    example self;
    pose(&self, random_matrix(200, 1), 50,
         (toise_tree_rules){.outputs = 1, .searched_outputs = 1, .leaves = 8});
    grow(&self);
    const struct {
        const char *key;
        double first;
        const char *message;
    } cases[] = {
        {"cuts", 0, "no cut"},
        {"cuts", 2.5, "no cut"},
        {"cuts", 0x1p9 + 2, "no cut"},  /* Of leaf 1, which does not exist yet. */
        {"cuts", 0x1p29 + 2, "no cut"}, /* Of a second column. */
        {"cuts", 1e300, "no cut"},
        {"cut_counts", 6, "cuts"},
        {"cut_counts", TOISE_SMALL_TREE, "no count"},
        {"edge_counts", -1, "no count"},
        {"edges", 100, "must rise"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        const toise_map *map = saved(&self);
        toise_trees *opened = NULL;
        toise_map_get(map, cases[i].key).array->matrix.data[0] = cases[i].first;
        assert_fails(toise_open_trees(context, map, 1, TOISE_SMALL_TREE, &opened), TOISE_INVALID,
                     cases[i].message);
    }
}

static void few_values_get_a_bin_each_and_many_get_bins_of_equal_counts(void **state)
{
    const double few[] = {5, -1e308, NAN, 1e308, 0.0, -0.0, 5, 0x1.0000000000001p0, 1};
    const uint8_t expected[] = {5, 1, 0, 6, 2, 2, 5, 4, 3};
    toise_edges edges;
    toise_bins bins;
    assert_ok(toise_find_edges(context, toise_view(few, 9, 1), 6, &edges));
    assert_ok(toise_bin_rows(context, edges, toise_view(few, 9, 1), &bins));
    assert_memory_equal(bins.bins, expected, sizeof expected);

    const toise_matrix many = random_matrix(1000, 1);
    int64_t counts[11] = {0};
    assert_ok(toise_find_edges(context, many, 10, &edges));
    assert_ok(toise_bin_rows(context, edges, many, &bins));
    for (int64_t i = 0; i < many.rows; i++) {
        counts[bins.bins[i]]++;
    }
    for (int bin = 1; bin <= 10; bin++) {
        assert_int_equal(counts[bin], 100);
    }
}

RUN_TESTS(TEST(each_cut_is_the_best_of_all),
          TEST(the_tree_is_the_same_on_every_instruction_set_and_with_threads),
          TEST(a_saved_tree_gives_new_rows_the_leaves_of_their_numbers),
          TEST(a_batch_of_any_size_reaches_the_leaves_of_its_numbers),
          TEST(a_sum_of_trees_is_the_same_for_any_batch_and_width), TEST(damaged_trees_are_refused),
          TEST(few_values_get_a_bin_each_and_many_get_bins_of_equal_counts));
