#define INTERPRETER_64
#include "include/map.cuh"
