#define INTERPRETER_32
#include "include/walk.cuh"
