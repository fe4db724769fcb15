/* The eigenvectors of a small symmetric matrix: Householder's reflections make it tridiagonal, and
 * implicit QL steps diagonal (Golub and Van Loan, section 8.3). Both act on whole rows. */
#include <float.h>

#include "linalg/small_rows.h"

/* The analyser cannot follow the vector stores that fill this file's arrays.
 * NOLINTBEGIN(clang-analyzer-core.uninitialized.Assign, clang-analyzer-core.CallAndMessage)
 * NOLINTBEGIN(clang-analyzer-core.UndefinedBinaryOperatorResult) */

/* The matrix is scaled so that its largest entry is about 1. This much is then nothing, though its
 * square is far from underflow. */
static const double negligible = 1e-100;

typedef struct {
    int64_t order;
    double diagonal[SMALL_ORDER];
    double beside[SMALL_ORDER]; /* Entry i joins i and i + 1. */
    toise_matrix basis;         /* The rows in which the matrix has this form, if wanted. */
} tridiagonal;

static double dot(int64_t first, int64_t end, const double *x, const double *y)
{
    simd_double sum = {0};
    for (int64_t j = first; j < end; j += SIMD_DOUBLES) {
        sum += simd_load(x + j) * simd_load(y + j);
    }
    return simd_sum(sum);
}

/* a = H a H and basis = H basis, for H = I - beta v v^T, where v is zero before `start`. */
static void reflect(toise_matrix a, toise_matrix basis, int64_t start, const double *v, double beta)
{
    const int64_t first = round_down(start);
    double w[SMALL_ORDER];
    double along[SMALL_ORDER];
    for (int64_t j = 0; j < a.columns; j += SIMD_DOUBLES) {
        simd_store(w + j, (simd_double){0});
        simd_store(along + j, (simd_double){0});
    }
    eliminate(toise_rows(a, start, a.rows), first, v + start, 1, -beta, w);
    eliminate(toise_rows(basis, start, a.rows), 0, v + start, 1, -beta, along);
    const double excess = beta / 2 * dot(first, a.columns, w, v);
    for (int64_t j = first; j < a.columns; j += SIMD_DOUBLES) {
        simd_store(w + j, simd_load(w + j) - excess * simd_load(v + j));
    }
    for (int64_t i = start; i < a.rows; i++) {
        const double v_i = v[i];
        const double w_i = w[i];
        double *row = toise_row(a, i);
        for (int64_t j = first; j < a.columns; j += SIMD_DOUBLES) {
            simd_store(row + j,
                       simd_load(row + j) - v_i * simd_load(w + j) - w_i * simd_load(v + j));
        }
        row = toise_row(basis, i);
        for (int64_t j = 0; j < basis.columns; j += SIMD_DOUBLES) {
            simd_store(row + j, simd_load(row + j) - v_i * simd_load(along + j));
        }
    }
}

static void reduce(toise_matrix a, tridiagonal *form)
{
    for (int64_t k = 0; k < a.rows; k++) {
        double *v = toise_row(a, k);
        form->diagonal[k] = v[k];
        form->beside[k] = k + 1 < a.rows ? v[k + 1] : 0;
        if (k + 2 >= a.rows) {
            continue;
        }
        const int64_t first = round_down(k + 1);
        for (int64_t j = first; j <= k + 1; j++) {
            v[j] = 0;
        }
        const double head = form->beside[k];
        const double tail2 = dot(first, a.columns, v, v);
        if (tail2 > negligible * negligible) {
            const double norm = copysign(sqrt(head * head + tail2), head);
            v[k + 1] = head + norm;
            form->beside[k] = -norm;
            reflect(a, form->basis, k + 1, v, 1 / (norm * v[k + 1]));
        }
    }
}

static inline void rotate(toise_matrix basis, int64_t i, double cosine, double sine)
{
    double *upper = toise_row(basis, i);
    double *lower = toise_row(basis, i + 1);
    for (int64_t j = 0; j < basis.columns; j += SIMD_DOUBLES) {
        const simd_double x = simd_load(upper + j);
        const simd_double y = simd_load(lower + j);
        simd_store(upper + j, cosine * x - sine * y);
        simd_store(lower + j, sine * x + cosine * y);
    }
}

/* One step on the block from `top` to `bottom`, with Wilkinson's shift: rotations chase a bulge
 * upwards. */
static void chase(tridiagonal *form, int64_t top, int64_t bottom)
{
    double *diagonal = form->diagonal;
    double *beside = form->beside;
    const toise_matrix basis = form->basis;
    const double gap = (diagonal[top + 1] - diagonal[top]) / 2;
    const double coupling2 = beside[top] * beside[top];
    const double shift =
        diagonal[top] - coupling2 / (gap + copysign(sqrt(gap * gap + coupling2), gap));
    double pivot = diagonal[bottom] - shift;
    double sine = 1;
    double cosine = 1;
    double moved = 0;
    for (int64_t i = bottom - 1; i >= top; i--) {
        const double bulge = sine * beside[i];
        const double kept = cosine * beside[i];
        const double length2 = bulge * bulge + pivot * pivot;
        const double length = sqrt(length2);
        const double below = diagonal[i + 1] - moved;
        if (length2 < DBL_MIN / DBL_EPSILON) {
            /* The block has split early. */
            diagonal[i + 1] = below;
            beside[i + 1] = beside[bottom] = 0;
            return;
        }
        /* Written so that the division does not wait for the square root. */
        const double inverse2 = 1 / length2;
        const double turned = ((diagonal[i] - below) * bulge + 2 * pivot * kept) * inverse2;
        sine = bulge * inverse2 * length;
        cosine = pivot * inverse2 * length;
        moved = bulge * turned;
        pivot = pivot * turned - kept;
        beside[i + 1] = length;
        diagonal[i + 1] = below + moved;
        rotate(basis, i, cosine, sine);
    }
    diagonal[top] -= moved;
    beside[top] = pivot;
    beside[bottom] = 0;
}

static bool splits_after(const tridiagonal *form, int64_t i)
{
    const double size = fabs(form->diagonal[i]) + fabs(form->diagonal[i + 1]);
    return fabs(form->beside[i]) <= DBL_EPSILON / 2 * size + negligible;
}

static bool diagonalize(tridiagonal *form)
{
    int64_t top = 0;
    for (int64_t rounds = 0; top < form->order && rounds < 30 * form->order; rounds++) {
        int64_t bottom = top;
        while (bottom + 1 < form->order && !splits_after(form, bottom)) {
            bottom++;
        }
        if (bottom == top) {
            top++;
        } else {
            chase(form, top, bottom);
        }
    }
    return top == form->order;
}

static double largest_entry(toise_matrix lower)
{
    double largest = DBL_MIN;
    for (int64_t i = 0; i < lower.rows; i++) {
        for (int64_t j = 0; j <= i; j++) {
            const double size = fabs(toise_row(lower, i)[j]);
            largest = size > largest ? size : largest;
        }
    }
    return largest;
}

static bool eigen(toise_matrix a, double *values, toise_matrix vectors, double *room)
{
    const double unit = ldexp(1, ilogb(largest_entry(a)));
    const toise_matrix scaled = pad_symmetric(a, 1 / unit, room);
    tridiagonal form;
    form.order = a.rows;
    form.basis = toise_view(toise_row(scaled, a.rows), a.rows, vectors.data ? scaled.columns : 0);
    toise_set_identity(form.basis);
    reduce(scaled, &form);
    if (!diagonalize(&form)) {
        return false;
    }
    for (int64_t i = 0; i < a.rows; i++) {
        int64_t rank = 0;
        for (int64_t j = 0; j < a.rows; j++) {
            rank +=
                j < i ? form.diagonal[j] <= form.diagonal[i] : form.diagonal[j] < form.diagonal[i];
        }
        values[rank] = unit * form.diagonal[i];
        if (vectors.data) {
            memcpy(toise_row(vectors, rank), toise_row(form.basis, i),
                   (size_t)a.rows * sizeof(double));
        }
    }
    return true;
}

/* NOLINTEND(clang-analyzer-core.UndefinedBinaryOperatorResult)
 * NOLINTEND(clang-analyzer-core.uninitialized.Assign, clang-analyzer-core.CallAndMessage) */

const small_eigen_kernels TOISE_SIMD_TABLE(small_eigen) = {eigen};
