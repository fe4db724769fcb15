/* The name that <toise/floats.h> had in release 1.1. */
#include <toise/floats.h>
