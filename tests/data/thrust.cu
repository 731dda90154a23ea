// Many of Thrust's templates, so that its PTX takes seconds to compile. With -DLIBRARY it has no main.
#include <cstdio>
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>
#include <thrust/unique.h>

__constant__ unsigned multiplier;

template <class T> struct Scatter {
    __device__ T operator()(unsigned index) const { return T(index * multiplier % 113); }
};

template <class T> struct Descending {
    __device__ bool operator()(T a, T b) const { return a > b; }
};

template <class T> static void work() {
    thrust::device_vector<T> keys(100000), values(100000);
    thrust::tabulate(keys.begin(), keys.end(), Scatter<T>());
    thrust::inclusive_scan(keys.begin(), keys.begin() + 1000, values.begin());
    thrust::stable_sort_by_key(keys.begin(), keys.end(), values.begin());
    thrust::sort(values.begin(), values.end(), Descending<T>());
    long distinct = thrust::unique(keys.begin(), keys.end()) - keys.begin();
    printf("%ld %g %g\n", distinct, double(T(values[5])), thrust::reduce(values.begin(), values.end(), 0.0));
}

extern "C" void run() {
    unsigned value = 7919;
    cudaMemcpyToSymbol(multiplier, &value, sizeof value);
    work<char>(), work<short>(), work<int>(), work<long>(), work<float>(), work<double>();
}

#ifndef LIBRARY
int main() { run(); }
#endif
