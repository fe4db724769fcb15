/* A policy says which parts toise uses where the caller has named none. The library itself names no
 * method: it asks the policy called "default", which a file earlier on the plugin path replaces. */
#ifndef TOISE_POLICY_H
#define TOISE_POLICY_H

#include <toise/data.h>
#include <toise/part.h>

/* What a part is wanted for. */
typedef enum {
    TOISE_DEFAULT_MEASURE,          /* For the data's targets or judgements, or else for labels. */
    TOISE_DEFAULT_BALANCED_MEASURE, /* For labels, counting every class alike. */
    TOISE_DEFAULT_RANKING_MEASURE,  /* For probabilities, or for telling pairs apart. */
    TOISE_DEFAULT_SEARCH_MEASURE,   /* For neighbours. */
    TOISE_DEFAULT_CLASSIFIER,       /* Follows a learner that does not predict. */
    TOISE_DEFAULT_NEAREST_ROW,      /* Predicts what the nearest training row has. */
    TOISE_DEFAULT_SEARCH,           /* Keeps the data's rows, and predicts if they allow it. */
    TOISE_DEFAULT_IDENTITY,         /* Leaves rows as they are. */
    TOISE_DEFAULT_NORMALIZER,       /* Scales rows to length 1. */
    TOISE_DEFAULT_FLAT_MANIFOLD,    /* All matrices. */
    TOISE_DEFAULT_CURVED_MANIFOLD,  /* The positive definite matrices. */
    TOISE_DEFAULT_AUDITOR,
    TOISE_DEFAULT_MODEL_FORMAT, /* The format of model files. */
    TOISE_DEFAULT_ERROR_SIZES, /* A quick learner of targets that takes gaps and leaves rows out. */
    TOISE_DEFAULT_RETRIEVAL_MEASURE, /* For queries, documents and judgements. */
} toise_role;

typedef struct {
    size_t size;
    toise_role role;           /* For `choose`. */
    const toise_part *learner; /* For `prepare`. */
    const toise_data *data;    /* For `choose` it is NULL if the role does not depend on data. */
    toise_part *part;          /* Out: a new reference. Leave it NULL on failure. */
} toise_choice;

typedef struct {
    TOISE_PLUGIN_FIELDS;
    toise_status (*choose)(const void *self, toise_context *context, toise_choice *choice);
    /* Gives the learner, behind the stages that it needs to read these data. */
    toise_status (*prepare)(const void *self, toise_context *context, toise_choice *choice);
} toise_policy;

#define TOISE_POLICY(name, ...) TOISE_EXPORT(toise_policy, "policy", #name, __VA_ARGS__)

/* The default part for a role, held in scratch. */
TOISE_API toise_status toise_default_part(toise_context *context, toise_role role,
                                          const toise_data *data, const toise_part **part);

/* The learner itself if it can read these data, and otherwise a learner that first makes them
 * readable, as by filling their gaps. It is held in scratch. */
TOISE_API toise_status toise_prepare_learner(toise_context *context, const toise_part *learner,
                                             const toise_data *data, const toise_part **prepared);

#endif
