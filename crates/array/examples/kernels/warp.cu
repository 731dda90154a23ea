// A perspective warp of a grey image, with bilinear interpolation and black around the source.

__device__ float pixel(const unsigned char* image, int width, int height, int x, int y) {
    return x >= 0 && x < width && y >= 0 && y < height ? image[(long)y * width + x] : 0;
}

// `matrix` is 3 by 3, and takes a place in `warped` to one in `image`. Both have the same size.
__global__ void warp(const unsigned char* image, unsigned char* warped, const float* matrix,
                     int width, int height) {
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    const float scale = matrix[6] * x + matrix[7] * y + matrix[8];
    // Limited to just outside the image, so that no index can overflow.
    const float u = fminf(fmaxf((matrix[0] * x + matrix[1] * y + matrix[2]) / scale, -1), width);
    const float v = fminf(fmaxf((matrix[3] * x + matrix[4] * y + matrix[5]) / scale, -1), height);
    const int left = (int)floorf(u), top = (int)floorf(v);

    float value = 0;
    for (int down = 0; down < 2; ++down) {
        for (int right = 0; right < 2; ++right) {
            const float weight = (1 - fabsf(u - (left + right))) * (1 - fabsf(v - (top + down)));
            value += weight * pixel(image, width, height, left + right, top + down);
        }
    }
    warped[(long)y * width + x] = (unsigned char)(value + 0.5f);
}
