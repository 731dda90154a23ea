#define INTERPRETER_64
#include "include/sum.cuh"
