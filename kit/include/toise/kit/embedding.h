/* A whole learner from an objective: it trains a map, in double precision where the map can. By
 * default the map is Z = (X - mean) L, with L on a manifold. */
#ifndef TOISE_KIT_EMBEDDING_H
#define TOISE_KIT_EMBEDDING_H

#include <toise/data.h>
#include <toise/learner.h>
#include <toise/minimize.h>

typedef struct {
    const toise_part *manifold;
    const toise_part *optimizer;
    int64_t dims; /* 0 if it is not given. */
    const toise_part *map;
} toise_embedding_options;

/* These macros write a learner's schema, so their defaults are that plugin's, and not the
 * library's. */

/* For a struct with the fields `optimizer` and `dims`. */
#define TOISE_DESCENT_OPTIONS(type)                                                                \
    TOISE_SUBPART(type, optimizer, "optimizer", "lbfgs", "What minimises the objective"),          \
        TOISE_OPTIONAL_COUNT(type, dims, "The width of the embedding; by default the data's")

/* These two are for a struct whose first field is a toise_embedding_options. */
#define TOISE_MAP_OPTION                                                                           \
    TOISE_SUBPART(toise_embedding_options, map, "map", "linear",                                   \
                  "What takes the rows to the embedding")

#define TOISE_EMBEDDING_OPTIONS                                                                    \
    TOISE_SUBPART(toise_embedding_options, manifold, "manifold", "euclidean",                      \
                  "Where the map L lies"),                                                         \
        TOISE_DESCENT_OPTIONS(toise_embedding_options), TOISE_MAP_OPTION

/* In scratch. */
typedef struct {
    double *mean;
    toise_matrix components;
    double scale;   /* 1, unless the manifold fixes the size of L. */
    toise_matrix z; /* The rows as the objective sees them: scale (x - mean) components. */
} toise_embedding;

/* The number of columns that L will have. */
TOISE_API int64_t toise_embedding_width(const toise_embedding_options *options, toise_matrix x);

/* Refuses a map from `columns` to `width` columns if there is no room to learn it. */
TOISE_API toise_status toise_require_map_memory(toise_context *context, int64_t rows,
                                                int64_t columns, int64_t width);

/* For a linear map. Fills the fit's report, with the objective's own `parameters` if it has any.
 * Adds no stage. */
TOISE_API toise_status toise_learn_embedding(toise_context *context,
                                             const toise_embedding_options *options,
                                             const toise_part *objective, toise_fitting *fitting,
                                             toise_embedding *learned);

/* A whole fit: learns the embedding, and adds it as a stage. */
TOISE_API toise_status toise_fit_embedding(toise_context *context,
                                           const toise_embedding_options *options,
                                           const toise_part *objective, toise_fitting *fitting);

/* The objective of this name, with those of a learner's options that it has too. It is held in
 * scratch. */
TOISE_API toise_status toise_objective_of(toise_context *context, const void *learner_self,
                                          const char *name, const toise_part **objective);

/* The slot `fit` of a learner that minimises the objective of its own name. Its struct starts with
 * a toise_embedding_options. */
TOISE_API toise_status toise_fit_own_objective(const void *self, toise_context *context,
                                               toise_fitting *fitting);

/* Minimises over every matrix of this one's shape, which has no gaps, in place. The problem's
 * `blocks` are ignored. */
TOISE_API toise_status toise_minimize_freely(toise_context *context, const toise_part *optimizer,
                                             const toise_problem *problem, toise_matrix matrix,
                                             toise_map *report);

#endif
