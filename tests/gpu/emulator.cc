/* Runs the kernels' own source on the CPU. Each thread of a block is a fiber. A warp runs on until
 * it meets a barrier, and the order of warps and lanes is shuffled, so a missing barrier shows. */
#include <algorithm>
#include <cmath>
#include <csetjmp>
#include <cstring>
#include <numeric>
#include <random>
#include <ucontext.h>
#include <vector>

namespace emulation {

enum { WARP_SIZE = 32, STACK_BYTES = 64 << 10 };
enum Stop { RUNNABLE, AT_SHUFFLE, AT_BARRIER, FINISHED };

struct Fiber {
  jmp_buf place;
  Stop stop;
  int line; /* Of the barrier that it waits at. */
  unsigned offered, received, votes;
  int distance;
};

struct Index {
  unsigned x;
};

static Fiber fibers[THREADS];
static jmp_buf scheduler;
static Index threadIdx, blockIdx;

static Fiber &current() { return fibers[threadIdx.x]; }

static void stop_at(Stop stop, int line = 0) {
  current().stop = stop;
  current().line = line;
  if (!_setjmp(current().place)) _longjmp(scheduler, 1);
}

static unsigned __shfl_xor_sync(unsigned, unsigned word, int distance) {
  current().offered = word;
  current().distance = distance;
  stop_at(AT_SHUFFLE);
  return current().received;
}

static unsigned __ballot_sync(unsigned lanes, bool vote) {
  __shfl_xor_sync(lanes, (unsigned)vote << threadIdx.x % WARP_SIZE, 0);
  return current().votes;
}

#define __ffs __builtin_ffs

template <class Number> static Number atomicAdd(Number *sum, Number term) {
  return (*sum += term) - term;
}

static unsigned atomicCAS(unsigned *place, unsigned expected, unsigned value) {
  const unsigned old = *place;
  if (old == expected) *place = value;
  return old;
}

static float __uint_as_float(unsigned bits) {
  float value;
  memcpy(&value, &bits, sizeof value);
  return value;
}

#define __syncthreads() stop_at(AT_BARRIER, __LINE__)
#define __threadfence() /* Blocks run one at a time, in any order. */
#define __shared__ static
#define __device__
#define __global__
#define __forceinline__ inline
#define __noinline__
#define __launch_bounds__(...)
#include "draw.cu"

static const char *kernel;
static void **arguments;

template <class Type> static Type argument(int i) { return *(Type *)arguments[i]; }

static void live() {
  for (;;) {
    stop_at(FINISHED);
    if (!strcmp(kernel, "draw_responses"))
      draw_responses(argument<Batch>(0), argument<Responses>(1));
    if (!strcmp(kernel, "draw_requests")) draw_requests(argument<Batch>(0), argument<Engine>(1));
    if (!strcmp(kernel, "list_rows")) list_rows(argument<Batch>(0), argument<Listing>(1));
    if (!strcmp(kernel, "accept_token")) accept_token(argument<Acceptance>(0));
  }
}

/* Only a fiber's start needs ucontext, whose switches each make a system call. */
static void start_fiber(unsigned index) {
  static char stacks[THREADS][STACK_BYTES];
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = stacks[index];
  context.uc_stack.ss_size = STACK_BYTES;
  makecontext(&context, live, 0);
  threadIdx.x = index;
  if (!_setjmp(scheduler)) setcontext(&context);
}

static void resume(unsigned index) {
  threadIdx.x = index;
  if (!_setjmp(scheduler)) _longjmp(current().place, 1);
}

/* NOLINTNEXTLINE(bugprone-random-generator-seed,bugprone-throwing-static-initialization) */
static std::minstd_rand chance; /* The same in every run. */

/* Until its lanes are at a barrier or finished. False if only some of them came to a shuffle. */
static bool run_warp(unsigned first, int count) {
  Fiber *lanes = fibers + first;
  for (;;) {
    const unsigned turn = chance() % count;
    int shuffling = 0;
    for (int i = 0; i < count; i++) {
      resume(first + (i ^ turn));
      shuffling += current().stop == AT_SHUFFLE;
    }
    if (shuffling != WARP_SIZE) return shuffling == 0;
    unsigned votes = 0;
    for (int i = 0; i < count; i++) votes |= lanes[i].offered;
    for (int i = 0; i < count; i++) {
      lanes[i].received = lanes[i ^ lanes[i].distance].offered;
      lanes[i].votes = votes;
    }
  }
}

static bool run_block(int threads) {
  int order[THREADS / WARP_SIZE];
  const int warps = (threads + WARP_SIZE - 1) / WARP_SIZE;
  std::iota(order, order + warps, 0);
  do {
    std::shuffle(order, order + warps, chance);
    for (int i = 0; i < warps; i++)
      if (!run_warp(order[i] * WARP_SIZE, std::min<int>(threads, WARP_SIZE))) return false;
    for (int i = 1; i < threads; i++)
      if (fibers[i].stop != fibers[0].stop || fibers[i].line != fibers[0].line) return false;
  } while (fibers[0].stop != FINISHED);
  return true;
}

/* Returns 0, or 1 if the threads of a block parted ways, as a GPU would not forgive. */
extern "C" int launch(const char *name, int blocks, int threads, void **pointers) {
  static bool ready;
  for (unsigned i = 0; !ready && i < THREADS; i++) start_fiber(i);
  kernel = name;
  arguments = pointers;
  ready = true;
  std::vector<unsigned> order(blocks);
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), chance);
  for (int i = 0; ready && i < blocks; i++) {
    blockIdx.x = order[i];
    ready = run_block(threads);
  }
  return !ready;
}

} // namespace emulation
