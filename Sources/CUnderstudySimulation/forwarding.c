// Makes the values that follow the device, such as `TimeZone.autoupdatingCurrent`.
//
// Such a value is an object and the table of its methods for one of Foundation's own protocols. Ours has a
// table of stubs, each of which calls the same method of another object. They know nothing of the method's
// type, so they keep every register that can hold an argument or a result, and copy the top of the stack.
#include "internal.h"

#define STUB_COUNT 192
enum { STUB_SIZE = 16 };

/// What a stub stands for. `base` is the slot of the inherited protocol's table that has the method, or 0.
typedef struct {
  us_existential original, (*target)(int kind);
  int kind, base, slot;
  /// Whether its calls go to the original.
  bool is_pinned;
} route;

static route routes[STUB_COUNT];
static _Atomic int route_count;
static _Thread_local bool pins_calls;

void us_pin_forwarded_calls(bool pins) { pins_calls = pins; }

typedef struct { void *object, *function; } destination;

__attribute__((visibility("hidden"), used)) destination us_destination_of_stub(int index) {
  route *taken = &routes[index];
  if (pins_calls) taken->is_pinned = true;
  us_existential value = taken->is_pinned ? taken->original : taken->target(taken->kind);
  if (!value.object) value = taken->original;
  if (!taken->base) return (destination){value.object, value.table[taken->slot]};
  // The inherited protocol, for descriptions, is not bound to classes. So its methods take the object's address.
  static _Thread_local void *object;
  object = value.object;
  return (destination){&object, ((void **)value.table[taken->base])[taken->slot]};
}

#ifdef __APPLE__
#define SYMBOL(name) "_" #name
#define PRIVATE(name) ".globl " SYMBOL(name) "\n.private_extern " SYMBOL(name) "\n"
#define LOCAL "L"
#else
#define SYMBOL(name) #name
#define PRIVATE(name) ".globl " #name "\n.hidden " #name "\n"
#define LOCAL ".L"
#endif
#define TEXT(number) #number
#define STUBS(count, stub)                                                                   \
  ".text\n.p2align 4\n" PRIVATE(us_stubs) SYMBOL(us_stubs) ":\n.set " LOCAL "stub_index, 0\n" \
  ".rept " TEXT(count) "\n" stub ".p2align 4\n.set " LOCAL "stub_index, " LOCAL "stub_index + 1\n.endr\n" LOCAL "forward:\n"

// Swift passes the object in a register that the callee must preserve, so a plain jump will not do.
#ifdef __aarch64__
__asm__(STUBS(STUB_COUNT, "mov w9, #" LOCAL "stub_index\n b " LOCAL "forward\n")
        "sub sp, sp, #192\n stp x29, x30, [sp, #176]\n add x29, sp, #176\n"
        "stp x0, x1, [sp, #64]\n stp x2, x3, [sp, #80]\n stp x4, x5, [sp, #96]\n stp x6, x7, [sp, #112]\n"
        "stp d0, d1, [sp, #128]\n stp d2, d3, [sp, #144]\n stp x8, x20, [sp, #160]\n"
        "mov w0, w9\n bl " SYMBOL(us_destination_of_stub) "\n mov x20, x0\n mov x9, x1\n"
        "ldp q0, q1, [x29, #16]\n stp q0, q1, [sp]\n ldp q0, q1, [x29, #48]\n stp q0, q1, [sp, #32]\n"
        "ldp x0, x1, [sp, #64]\n ldp x2, x3, [sp, #80]\n ldp x4, x5, [sp, #96]\n ldp x6, x7, [sp, #112]\n"
        "ldp d0, d1, [sp, #128]\n ldp d2, d3, [sp, #144]\n ldr x8, [sp, #160]\n"
        "blr x9\n"
        "ldr x20, [sp, #168]\n ldp x29, x30, [sp, #176]\n add sp, sp, #192\n ret\n");
#else
__asm__(STUBS(STUB_COUNT, "movl $" LOCAL "stub_index, %r10d\n jmp " LOCAL "forward\n")
        "pushq %rbp\n movq %rsp, %rbp\n pushq %r13\n"
        "pushq %rax\n pushq %rdi\n pushq %rsi\n pushq %rdx\n pushq %rcx\n pushq %r8\n pushq %r9\n subq $32, %rsp\n"
        "movsd %xmm0, (%rsp)\n movsd %xmm1, 8(%rsp)\n movsd %xmm2, 16(%rsp)\n movsd %xmm3, 24(%rsp)\n"
        "movl %r10d, %edi\n call " SYMBOL(us_destination_of_stub) "\n movq %rax, %r13\n movq %rdx, %r11\n"
        "movsd (%rsp), %xmm0\n movsd 8(%rsp), %xmm1\n movsd 16(%rsp), %xmm2\n movsd 24(%rsp), %xmm3\n addq $32, %rsp\n"
        "popq %r9\n popq %r8\n popq %rcx\n popq %rdx\n popq %rsi\n popq %rdi\n popq %rax\n"
        ".irp offset, 80, 72, 64, 56, 48, 40, 32, 24, 16\n pushq \\offset(%rbp)\n.endr\n"
        "call *%r11\n"
        "movq -8(%rbp), %r13\n leave\n ret\n");
#endif

__attribute__((visibility("hidden"))) extern char us_stubs[];

// These are part of Swift's stable ABI. The requirements follow the descriptor and its signature.
typedef struct { uint32_t flags; int32_t parent, name; uint32_t signature_count, requirement_count; int32_t associated_types; } protocol;
typedef struct { uint32_t flags; int32_t default_function; } requirement;
enum { SIGNATURE_ENTRY_SIZE = 12, KIND_MASK = 0x1f, BASE_PROTOCOL = 0, METHOD = 0x11, GETTER = 0x13 };

static protocol *protocol_of(void **table) {
  int32_t *conformance = table[0];
  char *place = (char *)conformance + (*conformance & ~1);
  return *conformance & 1 ? *(protocol **)place : (protocol *)place;
}

static void **copy_table(void **table, route way) {
  protocol *described = protocol_of(table);
  requirement *requirements = (requirement *)((char *)(described + 1) + described->signature_count * SIGNATURE_ENTRY_SIZE);
  size_t size = (described->requirement_count + 1) * sizeof *table;
  void **copy = memcpy(malloc(size), table, size);
  for (way.slot = 1; way.slot <= (int)described->requirement_count; way.slot++) {
    uint32_t kind = requirements[way.slot - 1].flags & KIND_MASK;
    if (kind == BASE_PROTOCOL && !way.base) {
      copy[way.slot] = copy_table(table[way.slot], (route){way.original, way.target, way.kind, way.slot});
    } else if (kind == METHOD || kind == GETTER) {
      int index = route_count++;
      if (index < STUB_COUNT) routes[index] = way;
      copy[way.slot] = index < STUB_COUNT ? us_stubs + index * STUB_SIZE : NULL;
    } else {
      continue;
    }
    if (!copy[way.slot]) return free(copy), NULL;
  }
  return copy;
}

void **us_forwarding_table(us_existential original, int kind, us_existential (*target)(int kind)) {
  uintptr_t start;
  if ((uintptr_t)original.table < 4096 || !us_image_of(original.table[0], &start)) return NULL;
  int32_t *name = &protocol_of(original.table)->name;
  return strstr((char *)name + *name, "Protocol") ? copy_table(original.table, (route){original, target, kind}) : NULL;
}
