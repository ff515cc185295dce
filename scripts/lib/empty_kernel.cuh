// The one kernel that as_nvcc has ptxas generate code for.
extern "C" __global__ void empty_kernel() {}
