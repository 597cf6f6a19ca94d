#define _GNU_SOURCE
#include <dlfcn.h>

#include "CUnderstudySimulation.h"

extern us_callbacks us_swift;

/// The next function of that name after ours, which is the system's. It is looked up once.
#define SYSTEM(function) SYSTEM_AS(function, #function)
#define SYSTEM_AS(function, symbol)                \
  ({                                               \
    static void *_Atomic found;                    \
    if (!found) found = dlsym(RTLD_NEXT, symbol);  \
    (__typeof__(&function))(void *)found;          \
  })
