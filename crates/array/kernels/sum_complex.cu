#define INTERPRETER_COMPLEX
#include "include/sum.cuh"
