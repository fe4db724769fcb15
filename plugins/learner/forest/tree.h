/* Grows one extremely randomised tree (Geurts, Ernst and Wehenkel, 2006). */
#ifndef FOREST_TREE_H
#define FOREST_TREE_H

#include <toise/data.h>
#include <toise/kit/trees.h>

/* Trees come in rounds of so many. Each row is out of the bag of one tree of a round. */
enum { ROUND_TREES = 3 };

typedef struct {
    float weight;
    union {
        float target;  /* With one output: a scaled target, or whether the class is the second. */
        int32_t label; /* With more. */
    };
} outcome;

/* The rows, as all the trees read them. */
typedef struct {
    toise_bins bins;
    /* The same bins row by row, with the columns shuffled and in groups of CUT_LANES. */
    uint8_t *row_bins;
    int64_t groups;
    int64_t *columns; /* The column in each place there. */
    bool *has_gaps;   /* For each column. */
    int64_t outputs;  /* 1 for numbers and for two classes, and else the count of classes. */
    outcome *outcomes;
    double center; /* A target is unit * (center + its scaled target). */
    double unit;
    const int64_t *order; /* The rows by class; NULL with one output. */
    const int64_t *sets;  /* Each row's set of copies. */
    uint64_t seed;
} training_rows;

/* In scratch. */
toise_status prepare_rows(toise_context *context, const toise_data *data, uint64_t seed,
                          training_rows *rows);

/* What a leaf says of one output: its rows' mean. */
typedef struct {
    int32_t leaf;
    int32_t output;
    float value;
} vote;

typedef struct {
    toise_tree tree;
    int64_t vote_count;
    vote votes[]; /* The cuts follow them. */
} grown_tree;

typedef struct {
    int64_t leaf_rows;   /* A node of so many rows, or fewer, is a leaf. */
    double column_share; /* Of the columns, that are candidates at a node. */
} tree_rules;

/* The tree of a round that does not draw a row. */
static inline int64_t tree_without(const training_rows *rows, int64_t round, int64_t row)
{
    const uint64_t bits = toise_mix(rows->seed + (uint64_t)round, (uint64_t)rows->sets[row]);
    return round * ROUND_TREES + (int64_t)(bits % ROUND_TREES);
}

/* Makes the forest's tree of this number, as a new object, and writes the leaf of each row that it
 * did not draw. With larger `leaf_rows` it is the same tree, cut back. */
toise_status grow_tree(toise_context *context, const training_rows *rows, tree_rules rules,
                       int64_t number, int32_t *leaves, grown_tree **grown);

#endif
