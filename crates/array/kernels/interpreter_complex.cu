#define INTERPRETER_COMPLEX
#include "include/walk.cuh"
