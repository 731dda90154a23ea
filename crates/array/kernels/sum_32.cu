#define INTERPRETER_32
#include "include/sum.cuh"
