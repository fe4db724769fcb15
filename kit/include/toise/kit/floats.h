/* The name under which the manual of release 1.1 shows the matrices of floats. */
#include <toise/floats.h>
