/* Learns a linear map Z = (X - mean) L that minimises an objective of Z, with L on a manifold. */
#ifndef SUPPORT_EMBEDDING_H
#define SUPPORT_EMBEDDING_H

#include <toise/learner.h>
#include <toise/minimize.h>

typedef struct {
    const toise_part *manifold;
    const toise_part *optimizer;
    int64_t dims; /* 0 if it is not given. */
} embedding_options;

/* For a struct with the fields `optimizer` and `dims`. */
#define DESCENT_OPTIONS(type)                                                                      \
    TOISE_SUBPART(type, optimizer, "optimizer", "lbfgs", "What minimises the objective"),          \
        TOISE_OPTIONAL_COUNT(type, dims, "The width of the embedding; by default the data's")

/* For a struct whose first field is an embedding_options. */
#define EMBEDDING_OPTIONS                                                                          \
    TOISE_SUBPART(embedding_options, manifold, "manifold", "euclidean", "Where the map L lies"),   \
        DESCENT_OPTIONS(embedding_options)

/* In scratch. */
typedef struct {
    double *mean;
    toise_matrix components;
    double scale;   /* 1, unless the manifold fixes the size of L. */
    toise_matrix z; /* The rows as the objective sees them: scale (x - mean) components. */
} embedding;

/* The number of columns that L will have. */
int64_t embedding_width(const embedding_options *options, toise_matrix x);

/* Refuses a map from `columns` to `width` columns if there is no room to learn it. */
toise_status require_map_memory(toise_context *context, int64_t rows, int64_t columns,
                                int64_t width);

/* Fills the fit's report, and adds no stage. */
toise_status learn_embedding(toise_context *context, const embedding_options *options,
                             const toise_part *objective, toise_fitting *fitting,
                             embedding *learned);

/* A whole fit: learns the embedding, and adds it as a stage. */
toise_status fit_embedding(toise_context *context, const embedding_options *options,
                           const toise_part *objective, toise_fitting *fitting);

/* The objective of this name, with those of a learner's options that it has too. It is held in
 * scratch. */
toise_status objective_of(toise_context *context, const void *learner_self, const char *name,
                          const toise_part **objective);

/* Minimises over every matrix of this one's shape, which has no gaps, in place. Only the problem's
 * state and slots need be set. */
toise_status minimize_freely(toise_context *context, const toise_part *optimizer,
                             toise_problem problem, toise_matrix matrix, toise_map *report);

#endif
