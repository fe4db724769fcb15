/* The active set of a sum over pairs: for each group, the rows that a full search found within a
 * widened reach. A bound on how far the rows have moved since then proves that no other row is in
 * reach now, so most runs look at the shortlists alone, and are still exact. */
#ifndef SHORTLISTS_H
#define SHORTLISTS_H

#include "pairs/tile_loops.h"

typedef struct shortlists shortlists;

/* In scratch. Gives NULL if a full search is too quick to be worth avoiding. */
toise_status shortlists_new(toise_context *context, const toise_pair_sum *owner, shortlists **made);

/* Before a run: decides which lists still hold, or that all are to be made anew. */
toise_status shortlists_review(toise_context *context, shortlists *self,
                               const toise_pair_sum *owner);

/* Makes the next run a full search. NULL is allowed. */
void shortlists_forget(shortlists *self);

/* Turns a full search for the group at `first` into what the review has decided. */
void shortlists_plan(const shortlists *self, int64_t first, partner_search *search);

/* Keeps what that search listed, if the lists are being made anew. */
void shortlists_keep(shortlists *self, int64_t first, const partner_search *search);

#endif
