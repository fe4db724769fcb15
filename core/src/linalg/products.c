/* Products of matrices, and triangular systems, in both precisions. */
#include "linalg/small.h"
#include "linalg/tiles.h"

static void multiply(toise_context *context, toise_product product, double factor, operand a,
                     operand b, double keep, operand c)
{
    tiled_product(context, factor, transposed_if(product == TOISE_ATB, a),
                  transposed_if(product == TOISE_ABT, b), keep, c);
}

void toise_multiply(toise_context *context, toise_product product, toise_matrix a, toise_matrix b,
                    toise_matrix c)
{
    multiply(context, product, 1, of_doubles(a), of_doubles(b), 0, of_doubles(c));
}

void toise_floats_multiply(toise_context *context, toise_product product, toise_floats a,
                           toise_floats b, toise_floats c)
{
    multiply(context, product, 1, of_floats(a), of_floats(b), 0, of_floats(c));
}

void toise_multiply_add(toise_context *context, toise_product product, double factor,
                        toise_matrix a, toise_matrix b, toise_matrix c)
{
    multiply(context, product, factor, of_doubles(a), of_doubles(b), 1, of_doubles(c));
}

void toise_floats_multiply_add(toise_context *context, toise_product product, double factor,
                               toise_floats a, toise_floats b, toise_floats c)
{
    multiply(context, product, factor, of_floats(a), of_floats(b), 1, of_floats(c));
}

static void lower_gram(toise_context *context, toise_product product, double factor, operand a,
                       double keep, operand c)
{
    tiled_symmetric(context, factor, transposed_if(product == TOISE_ATB, a), NULL, keep, c);
}

void toise_gram(toise_context *context, toise_product product, toise_matrix a, toise_matrix c)
{
    if (is_small(context, a.rows) && is_small(context, a.columns)) {
        toise_multiply(context, product, a, a, c);
    } else {
        lower_gram(context, product, 1, of_doubles(a), 0, of_doubles(c));
    }
    toise_mirror(c);
}

/* toise_mirror, for floats. */
static void mirror_floats(toise_floats a)
{
    enum { BAND = 16 };
    for (int64_t first = 0; first < a.rows; first += BAND) {
        const int64_t end = first + toise_floats_rows(a, first, BAND).rows;
        for (int64_t j = 0; j < end; j++) {
            for (int64_t i = j < first ? first : j + 1; i < end; i++) {
                toise_floats_row(a, j)[i] = toise_floats_row(a, i)[j];
            }
        }
    }
}

void toise_floats_gram(toise_context *context, toise_product product, toise_floats a,
                       toise_floats c)
{
    lower_gram(context, product, 1, of_floats(a), 0, of_floats(c));
    mirror_floats(c);
}

void toise_gram_add(toise_context *context, toise_product product, double factor, toise_matrix a,
                    toise_matrix c)
{
    lower_gram(context, product, factor, of_doubles(a), 1, of_doubles(c));
}

void toise_floats_gram_add(toise_context *context, toise_product product, double factor,
                           toise_floats a, toise_floats c)
{
    lower_gram(context, product, factor, of_floats(a), 1, of_floats(c));
}

/* b L is the transpose of L^T b^T. */
static void triangular(toise_context *context, triangular_operation operation, toise_side side,
                       operand lower, operand b)
{
    tiled_triangular(context, operation, 1,
                     flipped_if(side == TOISE_LTB || side == TOISE_BL, lower_of(lower)),
                     transposed_if(side == TOISE_BL || side == TOISE_BLT, b));
}

void toise_multiply_lower(toise_context *context, toise_side side, toise_matrix lower,
                          toise_matrix b)
{
    triangular(context, MULTIPLY, side, of_doubles(lower), of_doubles(b));
}

void toise_floats_multiply_lower(toise_context *context, toise_side side, toise_floats lower,
                                 toise_floats b)
{
    triangular(context, MULTIPLY, side, of_floats(lower), of_floats(b));
}

void toise_solve_lower(toise_context *context, toise_side side, toise_matrix lower, toise_matrix b)
{
    triangular(context, SOLVE, side, of_doubles(lower), of_doubles(b));
}

void toise_floats_solve_lower(toise_context *context, toise_side side, toise_floats lower,
                              toise_floats b)
{
    triangular(context, SOLVE, side, of_floats(lower), of_floats(b));
}
