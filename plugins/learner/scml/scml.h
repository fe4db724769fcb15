/* The stages of scml: triplets, bases, and then the bases' weights. */
#ifndef SCML_H
#define SCML_H

#include <toise/learner.h>

/* In scratch: each row with each of its nearest classmates, and each of its nearest rows of other
 * classes. */
toise_status neighbor_triplets(toise_context *context, const toise_data *data, int64_t classmates,
                               int64_t impostors, toise_triplets *triplets);

/* Fills the rows of `bases` with unit vectors, each a direction that tells the triplets' farther
 * rows from their nearer ones in some region of the data. */
toise_status local_bases(toise_context *context, toise_matrix x, toise_triplets triplets,
                         toise_matrix bases);

#endif
