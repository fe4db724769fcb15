/* The kit works in single precision with the matrices of the core. */
#include <toise/floats.h>
