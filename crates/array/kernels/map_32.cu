#define INTERPRETER_32
#include "include/map.cuh"
