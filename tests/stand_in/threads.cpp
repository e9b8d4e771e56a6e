// A block's threads, as fibres on one core. Each runs until it must wait, and each warp until a barrier, which is an
// order that CUDA allows and that a kernel without its barriers does not survive.

#include <ucontext.h>

#include <algorithm>

#include "card.h"

Index threadIdx, blockIdx, gridDim;

namespace {
constexpr unsigned WARP = 32, MOST_THREADS = 1024, STACK_BYTES = 256 << 10;
enum State { READY, AT_BARRIER, AT_SHUFFLE, DONE };
using Place = void* [5];

struct Fibre {
    Place place;
    State state;
    double offered, got;
    unsigned bits;
    bool started;
} fibres[MOST_THREADS];
char stacks[MOST_THREADS][STACK_BYTES];
Place scheduler;
const Entry* kernel;
void** values;

// These builtins, unlike `swapcontext`, make no system call.
[[gnu::noipa]] void jump(Place to) { __builtin_longjmp(to, 1); }

[[gnu::noipa]] void wait(State state) {
    fibres[threadIdx.x].state = state;
    if (!__builtin_setjmp(fibres[threadIdx.x].place)) jump(scheduler);
}

void work() {
    for (;;) kernel->call(values), wait(DONE);
}

[[gnu::noipa]] void resume(unsigned thread) {
    threadIdx.x = thread;
    if (__builtin_setjmp(scheduler)) return;
    if (fibres[thread].started) jump(fibres[thread].place);
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack = {stacks[thread], 0, STACK_BYTES};
    makecontext(&context, work, 0);
    fibres[thread].started = true;
    setcontext(&context);
}

unsigned count(unsigned first, unsigned end, State state) {
    return std::count_if(fibres + first, fibres + end, [=](const Fibre& own) { return own.state == state; });
}
}

void __syncthreads() { wait(AT_BARRIER); }

double exchange_in_warp(double value, unsigned bits) {
    Fibre& own = fibres[threadIdx.x];
    own.offered = value, own.bits = bits;
    wait(AT_SHUFFLE);
    return own.got;
}

const char* run_block(const Entry& entry, void** arguments, unsigned threads) {
    kernel = &entry, values = arguments;
    for (unsigned thread = 0; thread < threads; thread++) fibres[thread].state = READY;
    while (count(0, threads, DONE) < threads) {
        for (unsigned first = 0; first < threads; first += WARP) {
            unsigned end = std::min(first + WARP, threads), shuffling;
            do {
                for (unsigned thread = first; thread < end; thread++) {
                    if (fibres[thread].state != DONE) resume(thread);
                }
                shuffling = count(first, end, AT_SHUFFLE);
                if (shuffling % WARP != 0) return "only a part of a warp reached a shuffle";
                for (unsigned own = first; own < first + shuffling; own++) fibres[own].got = fibres[own ^ fibres[own].bits].offered;
            } while (shuffling > 0);
        }
    }
    return nullptr;
}
