// Puts the functions of Swizzling.swift into the tables of their classes' methods.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdint.h>
#include <sys/mman.h>
#include <unistd.h>

static void replace(void **table, void *original, void *replacement) {
  for (int slot = 0; table && slot < 160; slot++) {
    if (table[slot] == original) return (void)(table[slot] = replacement);
  }
}

#define REPLACE(type, method) REPLACE_IN(type, type method, __COUNTER__)
#define REPLACE_IN(type, symbol, number) REPLACE_AS(type, symbol, number)
#define REPLACE_AS(type, symbol, number)                                          \
  void ours_##number(void) __asm__(symbol);                                       \
  __attribute__((constructor)) static void replace_##number(void) {               \
    void *(*table_of)(long) = dlsym(RTLD_NEXT, type "Ma");                        \
    replace(table_of ? table_of(0) : 0, dlsym(RTLD_NEXT, symbol), ours_##number); \
  }

REPLACE("$s8Dispatch0A5GroupC", "5leaveyyF")
REPLACE("$s8Dispatch0A5QueueC", "4sync7executeyyyXE_tF")
REPLACE("$s8Dispatch0A8WorkItemC", "4waityyF")
REPLACE("$s8Dispatch0A8WorkItemC", "4wait7timeoutAA0A13TimeoutResultOAA0A4TimeV_tF")
REPLACE("$s8Dispatch0A8WorkItemC", "6notify3qos5flags5queue7executeyAA0A3QoSV_AA0abC5FlagsVAA0A5QueueCyyXBtF")
REPLACE("$s10Foundation7RunLoopC", "3add_7forModeyAA5TimerC_AC0F0VtF")
REPLACE("$s10Foundation6NSLockC", "4lockyyF")
REPLACE("$s10Foundation6NSLockC", "6unlockyyF")
REPLACE("$s10Foundation6NSLockC", "3trySbyF")
REPLACE("$s10Foundation6NSLockC", "4lock6beforeSb0A10Essentials4DateV_tF")
REPLACE("$s10Foundation15NSRecursiveLockC", "4lockyyF")
REPLACE("$s10Foundation15NSRecursiveLockC", "6unlockyyF")
REPLACE("$s10Foundation15NSRecursiveLockC", "4lock6beforeSb0A10Essentials4DateV_tF")
REPLACE("$s10Foundation11NSConditionC", "4lockyyF")
REPLACE("$s10Foundation11NSConditionC", "6unlockyyF")
REPLACE("$s10Foundation11NSConditionC", "4waityyF")
REPLACE("$s10Foundation11NSConditionC", "4wait5untilSb0A10Essentials4DateV_tF")
REPLACE("$s10Foundation11NSConditionC", "6signalyyF")
REPLACE("$s10Foundation11NSConditionC", "9broadcastyyF")
REPLACE("$s10Foundation14OperationQueueC", "03addB0yyyyYbcF")
REPLACE("$s10Foundation14OperationQueueC", "33waitUntilAllOperationsAreFinishedyyF")
REPLACE_IN("$s10Foundation14BlockOperationC", "$s10Foundation9OperationC5startyyF", __COUNTER__)
REPLACE_IN("$s10Foundation14BlockOperationC", "$s10Foundation9OperationC17waitUntilFinishedyyF", __COUNTER__)
REPLACE("$s6XCTest0A11ExpectationC", "7fulfill_4lineys12StaticStringV_SitF")
REPLACE_IN("$s6XCTest25XCTNSPredicateExpectationC", "$s6XCTest0A11ExpectationC7fulfill_4lineys12StaticStringV_SitF", __COUNTER__)
REPLACE_IN("$s6XCTest28XCTNSNotificationExpectationC", "$s6XCTest0A11ExpectationC7fulfill_4lineys12StaticStringV_SitF", __COUNTER__)
REPLACE("$s6XCTest9XCTWaiterC", "4wait3for7timeout12enforceOrder4file4lineAC6ResultOSayAA0A11ExpectationCG_SdSbs12StaticStringVSitF")
REPLACE_IN("$s8Dispatch0A5QueueC", "$s8Dispatch0A6ObjectC6resumeyyF", __COUNTER__)
REPLACE_IN("$s8Dispatch0A5QueueC", "$s8Dispatch0A6ObjectC7suspendyyF", __COUNTER__)
REPLACE_IN("$s8Dispatch0A5QueueC", "$s8Dispatch0A6ObjectC8activateyyF", __COUNTER__)

// On Apple's systems these are in an extension of the protocol. Here they are its requirements.
#define WITNESS(slot, name)                                                              \
  void upper_source_##name(void);                                                        \
  __attribute__((constructor)) static void witness_##name(void) {                        \
    void **place = (void **)dlsym(RTLD_NEXT, "$s8Dispatch0A6SourceCAA0aB8ProtocolAAWP") + slot; \
    mprotect((void *)((uintptr_t)place & -getpagesize()), 1, PROT_READ | PROT_WRITE);    \
    *place = upper_source_##name;                                                        \
  }

WITNESS(1, on_event)
WITNESS(2, on_event_item)
WITNESS(3, on_cancel)
WITNESS(7, cancel)
WITNESS(8, resume)
WITNESS(9, suspend)
WITNESS(12, data)
