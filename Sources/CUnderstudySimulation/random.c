// Replaces the C library's sources of random numbers, and makes Swift's hashing the same in every process.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <sys/random.h>
#include <unistd.h>

static bool fill(void *bytes, size_t count) { return us_context() && us_swift.fill_random(bytes, count); }

ssize_t getrandom(void *bytes, size_t count, unsigned flags) {
  return fill(bytes, count) ? (ssize_t)count : SYSTEM(getrandom)(bytes, count, flags);
}

int getentropy(void *bytes, size_t count) { return count <= 256 && fill(bytes, count) ? 0 : SYSTEM(getentropy)(bytes, count); }

// An older C library lacks these three, and then the program has its own.

__attribute__((weak)) void arc4random_buf(void *bytes, size_t count) {
  if (!fill(bytes, count)) SYSTEM(arc4random_buf)(bytes, count);
}

__attribute__((weak)) uint32_t arc4random(void) {
  uint32_t number;
  return fill(&number, sizeof number) ? number : SYSTEM(arc4random)();
}

__attribute__((weak)) uint32_t arc4random_uniform(uint32_t bound) {
  uint64_t number;
  return bound && fill(&number, sizeof number) ? number % bound : SYSTEM(arc4random_uniform)(bound);
}

// MARK: Generators that the program may seed

/// Each simulation begins with them as a new process does.
static struct generators {
  long simulation;
  struct random_data additive;
  char table[128];
  struct drand48_data linear;
} generators;

static struct generators *own(void) {
  if (!HAS_TURN) return NULL;
  if (generators.simulation != us_this.simulation) {
    generators = (struct generators){us_this.simulation};
    initstate_r(1, generators.table, sizeof generators.table, &generators.additive);
  }
  return &generators;
}

#define DRAW(type, name, result_type, function, state)                       \
  type name(void) {                                                          \
    result_type number;                                                      \
    return own() ? (function(&own()->state, &number), number) : SYSTEM(name)(); \
  }
DRAW(int, rand, int32_t, random_r, additive)
DRAW(long, random, int32_t, random_r, additive)
DRAW(double, drand48, double, drand48_r, linear)
DRAW(long, lrand48, long, lrand48_r, linear)
DRAW(long, mrand48, long, mrand48_r, linear)

void srand(unsigned seed) { own() ? (void)srandom_r(seed, &own()->additive) : SYSTEM(srand)(seed); }
void srandom(unsigned seed) { own() ? (void)srandom_r(seed, &own()->additive) : SYSTEM(srandom)(seed); }
void srand48(long seed) { own() ? (void)srand48_r(seed, &own()->linear) : SYSTEM(srand48)(seed); }

// MARK: The order of sets and dictionaries

// Swift seeds its hashing at random, so a program that loops over a `Set` would differ from run to run.
// This does what SWIFT_DETERMINISTIC_HASHING=1 does. It is safe only before anything has been hashed, and
// so only if this code was loaded with the program, in which case its replacements are the ones found.
__attribute__((constructor(102))) static void make_hashing_deterministic(void) {
  struct { uint64_t seeds[2]; bool is_deterministic; } *hashing = dlsym(RTLD_DEFAULT, "_swift_stdlib_Hashing_parameters");
  bool is_loaded_with_program = us_is_app(dlsym(RTLD_DEFAULT, "swift_once"));
  if (!hashing || !is_loaded_with_program || getenv("SWIFT_DETERMINISTIC_HASHING")) return;
  hashing->seeds[0] = hashing->seeds[1] = 0, hashing->is_deterministic = true;
}
#endif
