// Turns planes of red, green and blue bytes into planes of blue, green and red floats, each less
// its mean, as networks of the Caffe family expect.
__global__ void planar_rgb_to_bgr(const unsigned char* rgb, float* bgr, unsigned long pixels,
                                  float red_mean, float green_mean, float blue_mean) {
    const unsigned long i = (unsigned long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= pixels) return;
    bgr[i] = rgb[2 * pixels + i] - blue_mean;
    bgr[pixels + i] = rgb[pixels + i] - green_mean;
    bgr[2 * pixels + i] = rgb[i] - red_mean;
}
