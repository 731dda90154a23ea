#define INTERPRETER_64
#include "include/walk.cuh"
