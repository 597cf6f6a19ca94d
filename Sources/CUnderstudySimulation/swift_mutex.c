// Replaces the slow paths of Swift's `Mutex` on Linux.
//
// A mutex is one word, which holds the ID of the thread that has it. The standard library calls the
// kernel, through `syscall`, only if that word is taken or someone waits for it.
#include "internal.h"

#ifdef REACHES_LIBRARIES
#include <linux/futex.h>
#include <sys/syscall.h>

static int clear_word(void *word) {
  *(_Atomic uint32_t *)word = 0;
  return 0;
}

/// Returns false if the kernel must do it.
static bool take_word(_Atomic uint32_t *word) {
  long holder = us_swift.strand_on_thread(*word & FUTEX_TID_MASK);
  if (holder < 0) return false;
  if (us_holder_of(word, NULL) < 0) us_note_held(word, clear_word, holder);
  uint32_t id = (uint32_t)us_thread_id();
  bool is_taken = US_DONE == us_swift.wait(US_LOCK, word, -1, ^bool {
    // With this bit set, the holder calls the kernel to unlock, and so comes to `syscall` below.
    uint32_t seen = *word;
    while (!__c11_atomic_compare_exchange_strong(word, &seen, (seen ?: id) | FUTEX_WAITERS, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED)) {}
    return !seen;
  });
  if (is_taken) us_note_held(word, clear_word, us_this.strand);
  return is_taken;
}

// Foundation calls it as a thread ends, when Thread Sanitizer has already forgotten that thread.
__attribute__((disable_sanitizer_instrumentation))
long syscall(long number, long a, long b, long c, long d, long e, long f) {
  // The standard library gets its random bytes through this function too.
  if (number == SYS_getrandom && us_context() && us_swift.fill_random((void *)a, b)) return b;
  long operation = number == SYS_futex && us_is_in_use ? b & FUTEX_CMD_MASK : -1;
  if (operation == FUTEX_LOCK_PI && us_take_abandoned_mutex((void *)a)) return *(_Atomic uint32_t *)a = us_thread_id(), 0;
  if (operation == FUTEX_LOCK_PI) NOTE_CALLER();
  // The runtime has such locks too, which it takes inside any of this package's own.
  bool is_mutex = operation == FUTEX_LOCK_PI && HAS_TURN && us_is_called_from("12_MutexHandleV", 1);
  if (is_mutex && take_word((void *)a)) return 0;
  long result = SYSTEM(syscall)(number, a, b, c, d, e, f);
  if (operation == FUTEX_UNLOCK_PI && HAS_TURN) us_note_released((void *)a);
  if (operation == FUTEX_UNLOCK_PI) us_wake((void *)a, false);
  return result;
}

// In a debug build `withLock` ends by calling this function, which is the one place to switch.
SWIFT void unlock_mutex(_Atomic uint32_t *) __asm__(
    "$s15Synchronization5MutexVAARi_zrlE8withLockyqd__qd__xzYuqd_0_YKYTXEqd_0_YKs5ErrorRd_0_Ri_d__r0_lF6$deferL_yysAERd_0_Ri_zRi_d__r_0_lF");
SWIFT void unlock_mutex(_Atomic uint32_t *word) {
  uint32_t alone = *word & FUTEX_TID_MASK;
  if (!__c11_atomic_compare_exchange_strong(word, &alone, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) {
    syscall(SYS_futex, (long)word, FUTEX_UNLOCK_PI_PRIVATE, 0, 0, 0, 0);
  }
  if (!us_this.carrier) return;
  NOTE_CALLER();
  us_pass_switch_point();
}
#endif
