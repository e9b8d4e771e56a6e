// A stand-in for libcuda that runs kernels on the CPU. Its calls, error codes and limits are those of NVIDIA's driver
// API for compute capability 9.0. Work waits in a queue until the host waits for it, as on a card.
//
// CUDA_VISIBLE_DEVICES  the one card that a process sees, which is part of its UUID
// STAND_IN_BYTES        that card's memory
// STAND_IN_COUNTS       a file for the counts of what was asked of it
// STAND_IN_FAULT        a fault to plant: `launch`, `argument` or `wait`

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "card.h"

namespace {
enum Result { SUCCESS, INVALID_VALUE, OUT_OF_MEMORY, NOT_INITIALIZED, INVALID_DEVICE = 101, INVALID_IMAGE = 200,
    INVALID_CONTEXT, NOT_FOUND = 500, LAUNCH_FAILED = 719 };
constexpr size_t ALIGNMENT = 256, MOST_BLOCKS = (1u << 31) - 1;

std::string setting(const char* name, const char* usual) { return getenv(name) ? getenv(name) : usual; }
const std::string fault = setting("STAND_IN_FAULT", "");
const size_t memory = std::stoull(setting("STAND_IN_BYTES", "8000000000")), page = getpagesize();

struct Module {
    void* library;
    int file;
};
struct Function {
    const Entry* entry;
    char *shared, *shared_end;
};

std::mutex lock;
bool initialised;
int retained;
thread_local void* current;
Result failure;
std::map<char*, size_t> arrays;
std::vector<std::function<void()>> queue;

struct Counts {
    size_t launches, waits, moved, allocations, held, most_held;
    ~Counts() {
        FILE* file = launches > 0 ? fopen(setting("STAND_IN_COUNTS", "").c_str(), "w") : nullptr;
        if (!file) return;
        fprintf(file, R"({"launches": %zu, "waits": %zu, "moved": %zu, "allocations": %zu, "held": %zu})", launches, waits, moved,
            allocations, most_held);
        fclose(file);
    }
} counts;

// A wait is counted only if the card has work, since one that is idle answers at once.
Result drain() {
    counts.waits += !queue.empty();
    for (auto& work : queue) {
        if (!failure) work();
    }
    queue.clear();
    return failure;
}

bool on_card(char* start, size_t bytes) {
    auto array = arrays.upper_bound(start);
    return array != arrays.begin() && (--array, start + bytes <= array->first + array->second);
}

size_t rounded(size_t bytes, size_t unit) { return (bytes + unit - 1) / unit * unit; }
}

#define OF_DEVICE(device)                      \
    if (!initialised) return NOT_INITIALIZED; \
    if (device != 0) return INVALID_DEVICE
#define IN_CONTEXT                                             \
    std::lock_guard guard(lock);                               \
    if (current != &retained || !retained) return INVALID_CONTEXT

extern "C" {
Result cuInit(unsigned flags) { return flags == 0 ? initialised = true, SUCCESS : INVALID_VALUE; }
Result cuDeviceGetCount(int* count) { OF_DEVICE(0); return *count = 1, SUCCESS; }
Result cuDeviceGet(int* device, int ordinal) { OF_DEVICE(ordinal); return *device = ordinal, SUCCESS; }
Result cuDeviceTotalMem_v2(size_t* bytes, int device) { OF_DEVICE(device); return *bytes = memory, SUCCESS; }
Result cuDeviceGetName(char* name, int length, int device) { OF_DEVICE(device); return snprintf(name, length, "Stand-in"), SUCCESS; }

Result cuDeviceGetUuid_v2(char* uuid, int device) {
    OF_DEVICE(device);
    return strncpy(uuid, ("card " + setting("CUDA_VISIBLE_DEVICES", "0")).c_str(), 16), SUCCESS;
}

Result cuDeviceGetAttribute(int* value, int attribute, int device) {
    OF_DEVICE(device);
    // The multiprocessors, the compute capability, and whether it has memory pools.
    static const std::map<int, int> known = {{16, 4}, {75, 9}, {76, 0}, {115, 0}};
    return known.count(attribute) ? *value = known.at(attribute), SUCCESS : INVALID_VALUE;
}

Result cuDevicePrimaryCtxRetain(void** context, int device) { OF_DEVICE(device); return retained++, *context = &retained, SUCCESS; }
Result cuDevicePrimaryCtxRelease_v2(int device) { OF_DEVICE(device); return retained--, SUCCESS; }
Result cuCtxGetCurrent(void** context) { return *context = current, SUCCESS; }
Result cuCtxSetCurrent(void* context) { return current = context, SUCCESS; }
Result cuCtxSynchronize() { IN_CONTEXT; return drain(); }

Result cuMemHostAlloc(void** start, size_t bytes, unsigned) { IN_CONTEXT; return *start = malloc(bytes), SUCCESS; }
Result cuMemFreeHost(void* start) { IN_CONTEXT; return free(start), SUCCESS; }

// An array starts as NaN, and ends just before a page that cannot be touched.
Result cuMemAlloc_v2(char** start, size_t bytes) {
    IN_CONTEXT;
    if (bytes == 0) return INVALID_VALUE;
    if (bytes > memory - counts.held) return OUT_OF_MEMORY;
    size_t pages = rounded(bytes, page);
    char* all = (char*)mmap(nullptr, pages + page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (all == MAP_FAILED || mprotect(all, pages, PROT_READ | PROT_WRITE)) return OUT_OF_MEMORY;
    memset(all, 0xff, pages);
    arrays[*start = all + pages - rounded(bytes, ALIGNMENT)] = bytes;
    counts.allocations++, counts.held += bytes, counts.most_held = std::max(counts.most_held, counts.held);
    return SUCCESS;
}

// It need not wait for work that uses the array.
Result cuMemFree_v2(char* start) {
    IN_CONTEXT;
    if (!arrays.count(start)) return INVALID_VALUE;
    munmap(start - (size_t)start % page, rounded(arrays[start], page) + page);
    counts.held -= arrays[start], arrays.erase(start);
    return SUCCESS;
}

Result cuMemsetD8_v2(char* start, unsigned char value, size_t bytes) {
    IN_CONTEXT;
    return on_card(start, bytes) ? queue.push_back([=] { memset(start, value, bytes); }), failure : INVALID_VALUE;
}

// From pageable memory, the stream is synchronised before the copy.
Result cuMemcpyHtoD_v2(char* to, const char* from, size_t bytes) {
    IN_CONTEXT;
    if (!on_card(to, bytes)) return INVALID_VALUE;
    return drain(), memcpy(to, from, bytes), counts.moved += bytes, failure;
}

Result cuMemcpyDtoH_v2(char* to, char* from, size_t bytes) {
    IN_CONTEXT;
    if (!on_card(from, bytes)) return INVALID_VALUE;
    if (fault != "wait") drain();
    return memcpy(to, from, bytes), counts.moved += bytes, failure;
}

// The image is its size, and then a shared library.
Result cuModuleLoadData(Module** module, const char* image) {
    IN_CONTEXT;
    size_t bytes;
    memcpy(&bytes, image, sizeof bytes);
    int file = memfd_create("kernels", MFD_CLOEXEC);
    if (write(file, image + sizeof bytes, bytes) != (ssize_t)bytes) return INVALID_IMAGE;
    void* library = dlopen(("/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(file)).c_str(), RTLD_NOW);
    return library ? *module = new Module{library, file}, SUCCESS : INVALID_IMAGE;
}

Result cuModuleUnload(Module* module) {
    IN_CONTEXT;
    return drain(), dlclose(module->library), close(module->file), delete module, SUCCESS;
}

Result cuModuleGetFunction(Function** function, Module* module, const char* name) {
    IN_CONTEXT;
    auto find = [=](std::string symbol) { return (char*)dlsym(module->library, symbol.c_str()); };
    *function = new Function{(Entry*)find(std::string("entry_") + name), find("__start_block"), find("__stop_block")};
    return (*function)->entry ? SUCCESS : NOT_FOUND;
}

Result cuLaunchKernel(Function* function, unsigned blocks, unsigned blocks_y, unsigned blocks_z, unsigned threads,
        unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void* stream, void** arguments, void** extra) {
    IN_CONTEXT;
    const Entry& entry = *function->entry;
    if (blocks == 0 || blocks > MOST_BLOCKS || threads == 0 || threads > std::min(entry.most_threads, 1024u)) return INVALID_VALUE;
    // Gyrant uses none of these.
    if (blocks_y * blocks_z * threads_y * threads_z != 1 || shared_bytes || stream || extra) return INVALID_VALUE;
    struct alignas(16) Value {
        char bytes[32];
    };
    std::vector<Value> values(entry.parameters);
    for (unsigned n = 0; n < entry.parameters; n++) {
        if (entry.sizes[n] == 0 && !on_card(*(char**)arguments[n], 1)) return INVALID_VALUE;
        memcpy(&values[n], arguments[n], entry.sizes[n] ? entry.sizes[n] : sizeof(char*));
        if (fault == "argument" && entry.sizes[n] == sizeof(double)) *(double*)&values[n] *= 1.01;
    }
    counts.launches++;
    queue.push_back([=, &entry]() mutable {
        std::vector<void*> places;
        for (Value& value : values) places.push_back(&value);
        std::fill(function->shared, function->shared_end, 0xff);
        gridDim.x = blocks;
        // Blocks may run in any order.
        for (blockIdx.x = blocks - (fault == "launch" && blocks > 1); blockIdx.x-- > 0 && !failure;) {
            const char* cause = run_block(entry, places.data(), threads);
            if (cause) fprintf(stderr, "%s\n", cause), failure = LAUNCH_FAILED;
        }
    });
    return failure;
}
}
