#define INTERPRETER_COMPLEX
#include "include/map.cuh"
