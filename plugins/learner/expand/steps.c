#include "steps.h"

#include <math.h>
#include <string.h>

enum { SMALLEST_LEAF = 10 };

/* The sums of the virtual points of some observations, and that sum's squared length. */
typedef struct {
    double *sums;
    double length2;
} tally;

typedef struct {
    const observation *sorted;
    int64_t classes;
    double origin;
    tally left;
    tally right;
} tree;

/* The observations from `first` to before `end`, and their best cut. */
typedef struct {
    int64_t first;
    int64_t end;
    int64_t cut;
    double gain; /* The fall in the squared error; 0 if there is no cut. */
} leaf;

static void add(const tree *self, tally *to, double outcome, double sign)
{
    double *sum = to->sums + (self->classes ? (int64_t)outcome : 0);
    const double change = self->classes ? sign : sign * (outcome - self->origin);
    to->length2 += change * (2 * *sum + change);
    *sum += change;
}

static leaf make_leaf(tree *self, int64_t first, int64_t end)
{
    const size_t bytes = (size_t)(self->classes + 1) * sizeof(double);
    self->left = (tally){memset(self->left.sums, 0, bytes), 0};
    self->right = (tally){memset(self->right.sums, 0, bytes), 0};
    /* Targets are taken from the leaf's first, so that their size does not swamp their spread. */
    self->origin = self->classes ? 0 : self->sorted[first].item;
    double squares = 0;
    for (int64_t i = first; i < end; i++) {
        add(self, &self->right, self->sorted[i].item, 1);
        squares += self->classes ? 1 : pow(self->sorted[i].item - self->origin, 2);
    }
    const double size = (double)(end - first);
    const double whole = self->right.length2 / size;
    leaf best = {.first = first, .end = end};
    for (int64_t cut = first + 1; cut <= end - SMALLEST_LEAF; cut++) {
        add(self, &self->left, self->sorted[cut - 1].item, 1);
        add(self, &self->right, self->sorted[cut - 1].item, -1);
        const double gain = self->left.length2 / (double)(cut - first) +
                            self->right.length2 / (double)(end - cut) - whole;
        if (cut - first >= SMALLEST_LEAF && gain > best.gain &&
            self->sorted[cut].key > self->sorted[cut - 1].key) {
            best.cut = cut;
            best.gain = gain;
        }
    }
    /* Without any signal, the best gain over the variance is seldom above 10. With many classes
     * the variance is spread over as many directions, and the bar is lower. */
    const double directions = self->classes > 2 ? (double)self->classes - 1 : 1;
    const double bar = 10 / sqrt(directions) + (directions > 1);
    if (best.gain <= bar * (squares - whole) / size + 1e-9 * squares) {
        best.gain = 0;
    }
    return best;
}

toise_status find_steps(toise_context *context, int64_t count, const observation *sorted,
                        int64_t classes, int64_t most, int64_t *cuts, int64_t *found)
{
    tree self = {.sorted = sorted, .classes = classes};
    leaf *leaves;
    TOISE_SCRATCH(context, self.left.sums, classes + 1);
    TOISE_SCRATCH(context, self.right.sums, classes + 1);
    TOISE_SCRATCH(context, leaves, most + 1);
    leaves[0] = make_leaf(&self, 0, count);
    for (*found = 0; *found < most; ++*found) {
        leaf *best = leaves;
        for (int64_t i = 1; i <= *found; i++) {
            best = leaves[i].gain > best->gain ? &leaves[i] : best;
        }
        if (best->gain == 0) {
            break;
        }
        cuts[*found] = best->cut;
        leaves[*found + 1] = make_leaf(&self, best->cut, best->end);
        *best = make_leaf(&self, best->first, best->cut);
    }
    return TOISE_OK;
}
