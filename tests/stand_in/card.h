// What the stand-in's driver and its compiled kernels share.

struct Index {
    unsigned x;
};

// The compiler exports one for each kernel, as `entry_NAME`.
struct Entry {
    void (*call)(void** arguments);
    unsigned most_threads, parameters;
    // Of each parameter. An array has the size 0.
    unsigned sizes[32];
};

extern "C" {
extern Index threadIdx, blockIdx, gridDim;
void __syncthreads();
// Waits for the whole warp, and returns the value of the thread whose lane differs by these bits.
double exchange_in_warp(double value, unsigned bits);
// Runs one block, and returns why it could not finish, or null.
const char* run_block(const Entry& entry, void** arguments, unsigned threads);
}
