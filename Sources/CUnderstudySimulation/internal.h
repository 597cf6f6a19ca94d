#define _GNU_SOURCE
#include <dlfcn.h>

#include "CUnderstudySimulation.h"

// The replacements pass plain pointers to the runtime, and know where its fields are in 64 bits.
#if __has_feature(ptrauth_calls) || !__LP64__
#error "UnderstudySimulation needs arm64 or x86-64. Build the tests for one of them, not for arm64e."
#endif

extern us_callbacks us_swift;
extern _Atomic bool us_is_in_use;

/// The next function of that name after ours, which is the system's. It is looked up once.
#define SYSTEM(function) SYSTEM_AS(function, #function)
#define SYSTEM_AS(function, symbol)                \
  ({                                               \
    static void *_Atomic found;                    \
    if (!found) found = dlsym(RTLD_NEXT, symbol);  \
    (__typeof__(&function))(void *)found;          \
  })

// Swift's calling conventions. An async function never returns: `return f(…)` jumps to `f`.
#define SWIFT __attribute__((swiftcall))
#define ASYNC __attribute__((swiftasynccall))
#define FRAME __attribute__((swift_async_context))
#define SELF __attribute__((swift_context))
#define RESULT __attribute__((swift_indirect_result))
