/* Square matrices of which only the lower triangle is used. The system never provides the memory of
 * a large one's upper triangle, unless that is written. */
#ifndef TRIANGLE_H
#define TRIANGLE_H

#include <toise/matrix.h>

/* Both are filled with zeros. */
toise_status scratch_triangle(toise_context *context, int64_t size, toise_matrix *square);
toise_status new_triangle(toise_context *context, int64_t size, toise_array **square);

void copy_triangle(toise_matrix from, toise_matrix to);

#endif
